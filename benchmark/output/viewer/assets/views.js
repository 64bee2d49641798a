// The address after "#" names a view and its options, so that links and Back work.
const viewHandlers = {};
let shownView = null;

function showView() {
  const [name, query] = location.hash.slice(1).split("?");
  const views = [...document.querySelectorAll("[data-view]")];
  const view = views.find((one) => one.dataset.view === name) ?? views[0];
  // A view's content waits unparsed, so that the page opens at once.
  const waiting = view.querySelector(":scope > script");
  if (waiting) waiting.outerHTML = waiting.text;
  for (const one of views) one.hidden = one !== view;
  view.dispatchEvent(new CustomEvent("view", { bubbles: true }));
  viewHandlers[view.dataset.view]?.(new URLSearchParams(query));
  const heading = view.querySelector("h1");
  if (view !== shownView && shownView) {
    heading.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  document.title = heading.textContent;
  shownView = view;
}

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

addEventListener("hashchange", showView);
