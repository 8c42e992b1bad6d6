// Draw the view that the URL names, and give back the reader's place on Back and on reload.
let drawn = null;
let isTyping = false;

function focusOf(node) {
  return node?.closest(".matrix") ? (node.dataset.fold ?? node.getAttribute("href")) : null;
}

function keepPlace() {
  history.replaceState({ top: scrollY, focus: focusOf(document.activeElement) }, "");
}

function draw() {
  const view = currentView();
  const [was, name, place] = [drawn, view.get("case") || null, history.state];
  const focus = place?.focus ?? focusOf(document.activeElement);
  drawn = name;
  find("#list").hidden = name !== null;
  find("#case").hidden = name === null;
  (name === null ? drawList : drawCase)(view);
  document.title = name === null ? "adbench report" : `${name} · adbench report`;
  giveTabStops();
  const stops = [...document.querySelectorAll("main:not([hidden]) .matrix :is(a, button)")];
  const isNewCase = name !== null && name !== was;
  const target = isNewCase && !place ? find("#case h2") : stops.find((stop) => focus && focusOf(stop) === focus);
  target?.focus({ preventScroll: true });
  if (place) scrollTo(0, place.top);
  else if (name === null || isNewCase) scrollTo(0, 0);
  else find("#result")?.scrollIntoView({ block: "nearest" });
}

find("#filters").addEventListener("submit", (event) => event.preventDefault());
find("#filters").addEventListener("input", ({ target: { name, value } }) => {
  // Choosing another kind of view gives it its own default.
  const reset = name === "vs" ? { show: "" } : name === "on" && !columnNamed(value) ? { vs: "" } : {};
  const next = address(currentView(), { [name]: value, ...reset });
  // A search is one step of the history, however many letters it has.
  const isSameStep = isTyping && name === "q";
  if (!isSameStep) keepPlace();
  history[isSameStep ? "replaceState" : "pushState"](null, "", next);
  isTyping = name === "q";
  draw();
});

document.addEventListener("click", ({ target }) => {
  const fold = target.dataset.fold;
  if (target.matches(".copy")) copy(target);
  if (fold !== undefined || target.closest("a")) keepPlace();
  if (fold === undefined) return;
  const open = new Set(currentView().getAll("open"));
  if (!open.delete(fold)) open.add(fold);
  history.replaceState(history.state, "", address(currentView(), { open: [...open] }));
  draw();
});

addEventListener("popstate", () => {
  isTyping = false;
  draw();
});
addEventListener("beforeunload", keepPlace);
new ResizeObserver(() => {
  document.documentElement.style.setProperty("--filters", `${find("#filters").offsetHeight}px`);
}).observe(find("#filters"));

history.scrollRestoration = "manual";
if (matchMedia("(max-width: 64rem)").matches) find("#legend").open = find("#releases").open = false;
drawLegend();
drawChoices();
drawSurprises();
draw();
