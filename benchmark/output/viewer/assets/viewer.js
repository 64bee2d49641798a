// One dialogue: its text, and beside it the gold links and those of one or two parsers.
(() => {
  const viewer = document.getElementById("viewer");
  const fields = viewer.querySelector("form").elements;
  const board = viewer.querySelector(".dialogue");
  const PAGE = 300, GUTTER = 64, LINE = 21, MARKS = { right: "✓", relabelled: "≈", wrong: "✗" };
  const parts = new Map();
  const part = (id) => parts.get(id) ?? parts.set(id, JSON.parse(document.getElementById(id).textContent)).get(id);
  const { relations, tables } = part("viewer-index");
  const relationName = (link) => relations[link[2]] ?? "(no label)";
  const ends = (link) => `${link[0]},${link[1]}`, whole = (link) => `${ends(link)},${link[2]}`;
  let drawArcs = () => {};

  function apart(first, second) {
    const [a, b] = [first, second].map((links) => new Set(links.map(whole)));
    return [...first.filter((link) => !b.has(whole(link))), ...second.filter((link) => !a.has(whole(link)))];
  }

  function judge(others) {
    const labelled = new Set(others.map(whole)), pairs = new Set(others.map(ends));
    return (link) => labelled.has(whole(link)) ? "right" : pairs.has(ends(link)) ? "relabelled" : "wrong";
  }

  // A link that should have the relation, or was given it, stays on every side.
  function linksOf(sides, index, relation) {
    const all = sides.map((side) => part(side.links)[index]);
    if (!relation) return all;
    const kept = new Set(all.flat().filter((link) => relationName(link) === relation).map(ends));
    return all.map((links) => links.filter((link) => kept.has(ends(link))));
  }

  function offer(name, entries, wanted) {
    const select = fields[name];
    select.replaceChildren(...entries.map(([value, text]) => new Option(text, value)));
    if (entries.some(([value]) => String(value) === wanted)) select.value = wanted;
    select.parentNode.hidden = entries.length < 2 && name !== "dialogue";
    return select.value;
  }

  function open(query) {
    const key = offer("setting", tables.map((one) => [one.key, one.title]), query.get("setting"));
    const table = tables.find((one) => one.key === key), dialogues = part(table.dialogues);
    const names = table.parsers.map((one) => [one.name, one.name]);
    const a = offer("a", names, query.get("a"));
    const b = offer("b", [["", "no other parser"], ...names.filter(([name]) => name !== a)], query.get("b"));
    const parsers = [a, b].map((name) => table.parsers.find((one) => one.name === name)).filter(Boolean);
    const sides = [...(table.gold ? [{ name: "Gold", links: table.gold, isGold: true }] : []), ...parsers];
    const used = new Set(sides.flatMap((side) => part(side.links).flat().map(relationName)));
    const relation = offer("relation", [["", "all"], ...[...used].sort().map((one) => [one, one])], query.get("relation"));
    fields.order.value = query.get("order") ?? "";
    fields.order.parentNode.hidden = viewer.querySelector(".key").hidden = sides.length < 2;
    viewer.querySelector(".key").lastElementChild.hidden = parsers.length < 2;

    const compared = fields.order.value === "errors" ? [0, 1] : [-2, -1];
    const listed = dialogues.map((dialogue, index) => {
      const links = linksOf(sides, index, relation);
      const count = sides.length < 2 ? 0 : apart(...compared.map((at) => links.at(at))).length;
      return { index, dialogue, links, count };
    }).filter((one) => !relation || one.links.flat().length);
    if (fields.order.value !== "corpus") listed.sort((x, y) => y.count - x.count);
    const label = (one) => `${one.dialogue.name}${sides.length < 2 ? "" : ` (${one.count} links differ)`}`;
    const index = offer("dialogue", listed.map((one) => [one.index, label(one)]), query.get("dialogue"));
    const { dialogue, links } = listed.find((one) => String(one.index) === index);
    const pages = [];
    for (let start = 0; start < dialogue.units.length; start += PAGE) {
      const last = Math.min(start + PAGE, dialogue.units.length) - 1;
      pages.push([start, `${dialogue.first + start} to ${dialogue.first + last}`]);
    }
    draw(dialogue, sides, links, Number(offer("from", pages, query.get("from"))));
  }

  function draw(dialogue, sides, links, start) {
    const gold = sides[0].isGold ? links[0] : null, first = dialogue.first + start;
    const verdicts = sides.map((side) => gold ? judge(side.isGold ? links.slice(1).flat() : gold) : () => "");
    const differing = new Set(sides.length > 2 ? apart(links[1], links[2]).map((link) => link[1]) : []);
    const rows = dialogue.units.slice(start, start + PAGE).map(([speaker, text], place) => {
      const unit = first + place, thread = dialogue.threads?.[start + place];
      const words = element("div", "text", element("span", "number", `${unit}${differing.has(unit) ? " ≠" : ""}`),
        element("b", "", speaker ? `${speaker}: ` : ""), text);
      const row = element("div", `unit${differing.has(unit) ? " differs" : ""}`, words, ...sides.map(() => element("div", "side")));
      if (thread !== undefined) {
        words.append(element("span", "thread", `thread ${thread}`));
        row.style.setProperty("--thread", `oklch(60% .14 ${250 + thread * 137.5})`);
      }
      Object.assign(row, { tabIndex: 0 }).dataset.unit = unit;
      return row;
    });
    const arcs = sides.map((_, at) => links[at].filter((link) => rows[link[1] - first]).map((link) => {
      const verdict = verdicts[at](link), cell = rows[link[1] - first].children[at + 1];
      const text = [MARKS[verdict], `${link[0]}:`, relationName(link), link[3]].filter(Boolean).join(" ");
      const label = cell.appendChild(element("span", `label ${verdict}`, text));
      return { head: link[0] - first, dependent: link[1] - first, label, verdict };
    }));
    const headings = sides.map((side) => {
      const heading = element("div", `side${side.colour ? " system" : ""}`, side.name);
      heading.style.setProperty("--system", side.colour ?? "");
      return heading;
    });
    const canvas = shape("svg", { "aria-hidden": "true" });
    board.style.setProperty("--sides", sides.length);
    board.replaceChildren(element("div", "unit heading", element("div", "text"), ...headings), ...rows, canvas);
    drawArcs = () => canvas.replaceChildren(...arcs.flatMap((own, at) => lanes(own, rows, at + 1, first)));
    drawArcs();
    viewer.querySelector("output").value = !gold ? "" : sides.slice(1).map((side, at) => {
      const right = links[at + 1].filter((link) => verdicts[at + 1](link) === "right").length;
      return `${side.name} has ${right} of the ${gold.length} gold links, among its ${links[at + 1].length}.`;
    }).join(" ");
  }

  function shape(tag, attributes) {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  }

  // A head's links share a lane, outside the lanes of all shorter links that they pass.
  function lanes(arcs, rows, column, first) {
    const heads = new Map(), taken = rows.map(() => 0);
    for (const arc of arcs.filter((one) => rows[one.head])) heads.set(arc.head, [...heads.get(arc.head) ?? [], arc]);
    const spans = [...heads].map(([head, own]) => {
      const units = [head, ...own.map((arc) => arc.dependent)];
      return { own, low: Math.min(...units), high: Math.max(...units) };
    }).sort((a, b) => (a.high - a.low) - (b.high - b.low));
    for (const span of spans) {
      span.lane = 1 + Math.max(...taken.slice(span.low, span.high));
      taken.fill(span.lane, span.low, span.high);
    }
    const step = Math.min(10, (GUTTER - 14) / Math.max(1, ...taken));
    return spans.flatMap(({ own, lane }) => own.map((arc) => {
      const cell = rows[arc.head].children[column], x = cell.offsetLeft + GUTTER - 4, out = x - 6 - lane * step;
      const from = cell.offsetTop + LINE + 1, to = arc.label.offsetTop + 9;
      const group = shape("g", { class: arc.verdict, "data-head": first + arc.head, "data-dependent": first + arc.dependent });
      group.append(shape("path", { d: `M${x},${from} H${out} V${to} H${x - 5}` }),
        shape("polygon", { points: `${x},${to} ${x - 6},${to - 3.5} ${x - 6},${to + 3.5}` }));
      return group;
    }));
  }

  function singleOut(event) {
    const unit = event.type.endsWith("out") ? undefined : event.target.closest(".unit")?.dataset.unit;
    for (const group of board.querySelectorAll("g")) {
      group.classList.toggle("faded", unit !== undefined && group.dataset.head !== unit && group.dataset.dependent !== unit);
    }
  }

  // What was chosen for one setting or dialogue means nothing for the next.
  function go(changed) {
    const dropped = { setting: ["dialogue", "from"], order: ["dialogue", "from"], dialogue: ["from"] }[changed] ?? [];
    const chosen = [...fields].filter((one) => one.tagName === "SELECT" && !dropped.includes(one.name));
    const entries = chosen.filter((one) => one.value && !(one.name === "from" && one.value === "0"));
    location.hash = `parses?${new URLSearchParams(entries.map((one) => [one.name, one.value]))}`;
  }

  function step(by) {
    const select = fields.dialogue;
    select.selectedIndex = (select.selectedIndex + by + select.length) % select.length;
    go("dialogue");
  }

  viewer.addEventListener("change", (event) => go(event.target.name));
  fields.previous.addEventListener("click", () => step(-1));
  fields.next.addEventListener("click", () => step(1));
  for (const type of ["mouseover", "mouseout", "focusin", "focusout"]) board.addEventListener(type, singleOut);
  new ResizeObserver(() => drawArcs()).observe(board);
  viewHandlers.parses = open;
})();
