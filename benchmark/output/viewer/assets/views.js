// The address after "#" names a view and its options, so that links and Back work.
const scrollPositions = new Map();
let shownView = null, shownEntry = null;

function showView() {
  const [name, query] = location.hash.slice(1).split("?");
  const views = [...document.querySelectorAll("[data-view]")];
  const named = views.find((candidate) => candidate.dataset.view === name), view = named ?? views[0];
  scrollPositions.set(shownEntry, scrollY);
  if (!history.state) history.replaceState(Math.random(), "");
  document.getElementById("notices").replaceChildren();
  if (name && !named) notice(`This page has no view named “${name}”.`);
  const waiting = view.querySelector(":scope > script");
  if (waiting) waiting.outerHTML = waiting.text;
  for (const other of views) other.hidden = other !== view;
  const heading = view.querySelector("h1");
  if (view !== shownView && shownView) {
    heading.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  view.dispatchEvent(new CustomEvent("view", { bubbles: true, detail: new URLSearchParams(query) }));
  if (scrollPositions.has(history.state)) scrollTo(0, scrollPositions.get(history.state));
  document.title = heading.textContent;
  [shownView, shownEntry] = [view, history.state];
}

// An option goes into the address without becoming a step for Back.
function remember(key, value) {
  const query = new URLSearchParams(location.hash.split("?")[1]);
  query.set(key, value);
  history.replaceState(history.state, "", `#${shownView.dataset.view}?${query}`);
}

function notice(text) {
  document.getElementById("notices").append(element("p", "", text));
}

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

history.scrollRestoration = "manual";
addEventListener("hashchange", showView);
// The first view stands above this script, and need not wait for the data below it.
if (!location.hash && document.querySelector("[data-view]")) queueMicrotask(showView);
else addEventListener("DOMContentLoaded", showView);
