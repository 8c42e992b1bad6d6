// A view is the fragment of the URL. It names cases and releases, and never their positions.
const currentView = () => new URLSearchParams(location.hash.slice(1).replace(/^case-/, "case="));

function address(view, changes) {
  const next = new URLSearchParams(view);
  for (const [name, value] of Object.entries(changes)) {
    next.delete(name);
    for (const item of [value].flat().filter(Boolean)) next.append(name, item);
  }
  return `#${next}`;
}

const listAddress = (view, changes) => address(view, { case: "", at: "", variant: "", ...changes });

// A "+" in a version that was typed into the URL arrives as a space.
function columnNamed(key) {
  const fitting = columns.filter((column) => column.aliases.includes(key?.replaceAll(" ", "+")));
  return fitting.sort((a, b) => b.ran - a.ran)[0];
}

// What the list shows: its columns, and the filters with their defaults filled in.
function settle(view) {
  const [key, query] = [view.get("on") ?? "", (view.get("q") ?? "").trim()];
  const [chosen, other] = [columnNamed(key), columnNamed(view.get("vs"))];
  const isFramework = frameworks.includes(key);
  let shown = columns.filter((column) => column.newest);
  if (isFramework) shown = releasesOf(key).reverse();
  if (chosen) shown = [chosen];
  if (other) {
    const rivals = releasesOf(isFramework ? key : other.framework).filter((c) => c !== other);
    const rival = chosen ?? rivals.find((c) => c.newest) ?? rivals.findLast((c) => !c.partial);
    shown = [...new Set([other, rival ?? other])].sort((a, b) => a.number - b.number);
  }
  const isPair = Boolean(other) && shown.length === 2;
  const outcome = view.get("outcome") ?? "";
  const usual = query || outcome ? "all" : isPair ? "changed" : "failing";
  const isOffered = ["failing", "changed", "surprises", "all"].includes(view.get("show"));
  return {
    shown,
    query,
    outcome,
    isPair,
    on: isPair ? shown.find((column) => column !== other).key : (chosen?.key ?? (isFramework ? key : "")),
    vs: other?.key ?? "",
    show: isOffered ? view.get("show") : usual,
    missing: [!chosen && !isFramework && key, !other && view.get("vs")].filter(Boolean),
  };
}
