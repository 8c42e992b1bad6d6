const form = document.getElementById("filters");
const rows = [...document.querySelectorAll(".matrix tbody tr")];

function filter() {
  const { search, outcome, verdict, framework, count } = form.elements;
  const words = search.value.toLowerCase().split(/\s+/);
  const fits = (field, value) => !field.value || field.value === value;
  const shown = new Set();
  for (const row of rows) {
    const text = row.dataset.search.toLowerCase();
    const cells = [...row.querySelectorAll("td[data-outcome]")];
    row.hidden = !(
      words.every((word) => text.includes(word)) &&
      fits(framework, row.dataset.framework) &&
      cells.some((cell) => fits(outcome, cell.dataset.outcome) && fits(verdict, cell.dataset.verdict))
    );
    if (!row.hidden) shown.add(row.dataset.case);
  }
  for (const section of document.querySelectorAll(".framework")) {
    section.hidden = !section.querySelector("tbody tr:not([hidden])");
  }
  for (const details of document.querySelectorAll(".case")) {
    details.hidden = !shown.has(details.dataset.case);
  }
  count.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} rows`;
}

function reveal(hash) {
  const target = document.getElementById(decodeURIComponent(hash.slice(1)));
  const details = target?.closest(".case");
  if (!details) return;
  details.hidden = false;
  details.open = true;
  target.scrollIntoView();
}

form.hidden = false;
form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("click", (event) => reveal(event.target.closest("a")?.hash ?? ""));
filter();
reveal(location.hash);
