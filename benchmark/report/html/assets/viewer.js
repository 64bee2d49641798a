// One dialogue, with its gold arcs on the left and a parser's on the right.
(() => {
  const data = JSON.parse(document.getElementById("viewer-data").textContent);
  const viewer = document.getElementById("viewer");
  const fields = viewer.querySelector("form").elements;
  const board = viewer.querySelector(".dialogue");
  const SVG = "http://www.w3.org/2000/svg";
  let drawArcs = () => {};

  const table = () => data.tables[fields.table.value];
  const dialogues = () => data.corpora[table().corpus];
  const answers = () => table().rows[fields.row.value].answers;

  function element(tag, className, ...children) {
    const node = Object.assign(document.createElement(tag), { className });
    node.append(...children);
    return node;
  }

  function shape(tag, attributes) {
    const node = document.createElementNS(SVG, tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  }

  function judged(links, others) {
    const labelled = new Set(others.map(String));
    const pairs = new Set(others.map(([head, dependent]) => `${head},${dependent}`));
    return links.map(([head, dependent, relation]) => {
      let verdict = pairs.has(`${head},${dependent}`) ? "relabelled" : "wrong";
      if (labelled.has(`${head},${dependent},${relation}`)) verdict = "right";
      return { head, dependent, relation: data.relations[relation] ?? "(no label)", verdict };
    });
  }

  function sides(index) {
    const gold = dialogues()[index].links, predicted = answers()[index];
    return { gold: judged(gold, predicted), predicted: judged(predicted, gold) };
  }

  function errors(index) {
    return Object.values(sides(index)).flat().filter((link) => link.verdict !== "right").length;
  }

  function fill(select, entries) {
    const kept = select.value;
    select.replaceChildren(...entries.map(([value, text]) => new Option(text, value)));
    return kept;
  }

  function arc(link, side, cells) {
    const isGold = side === "gold", outward = isGold ? -1 : 1;
    const [from, to] = [link.head, link.dependent].map((unit) => cells[unit][side]);
    const x = from.offsetLeft + (isGold ? 0 : from.offsetWidth);
    const y1 = from.offsetTop + 21, y2 = to.offsetTop + 14;
    const distance = Math.abs(link.head - link.dependent);
    const reach = x + outward * 160 * distance / (distance + 3), tail = x + outward * 7;
    const group = shape("g", { class: `${side} ${link.verdict}` });
    group.append(
      shape("path", { d: `M${x},${y1} C${reach},${y1} ${reach},${y2} ${tail},${y2}` }),
      shape("polygon", { points: `${x},${y2} ${tail},${y2 - 4} ${tail},${y2 + 4}` }),
    );
    return group;
  }

  function show() {
    const index = Number(fields.dialogue.value), links = sides(index);
    const cells = dialogues()[index].units.map(([speaker, text], number) => ({
      gold: element("div", "gold"),
      text: element("div", "text", element("span", "number", String(number)),
        element("b", "", speaker ? `${speaker}: ` : ""), text),
      predicted: element("div", "predicted"),
    }));
    for (const [side, found] of Object.entries(links)) {
      for (const link of found) {
        const label = element("span", `label ${link.verdict}`, `${link.head}: ${link.relation}`);
        cells[link.dependent][side].append(label);
      }
    }
    const canvas = shape("svg", { "aria-hidden": "true" });
    board.replaceChildren(
      element("div", "gold heading", "Gold"), element("div", "predicted heading", "Predicted"),
      ...cells.flatMap(Object.values), canvas,
    );
    drawArcs = () => canvas.replaceChildren(
      ...Object.entries(links).flatMap(([side, found]) => found.map((one) => arc(one, side, cells))),
    );
    drawArcs();
    const right = links.gold.filter((link) => link.verdict === "right").length;
    viewer.querySelector("output").value =
      `${right} of ${links.gold.length} gold links found; ${links.predicted.length} predicted.`;
  }

  function listDialogues(keepsChoice) {
    const order = [...dialogues().keys()];
    if (fields.order.value === "errors") {
      const counts = order.map(errors);
      order.sort((a, b) => counts[b] - counts[a]);
    }
    const kept = fill(fields.dialogue, order.map((i) => [i, `${i}. ${dialogues()[i].name}`]));
    if (keepsChoice) fields.dialogue.value = kept;
    show();
  }

  function listRows() {
    fill(fields.row, table().rows.map((row, index) => [index, row.name]));
    listDialogues(false);
  }

  function step(by) {
    const count = fields.dialogue.length;
    fields.dialogue.selectedIndex = (fields.dialogue.selectedIndex + by + count) % count;
    show();
  }

  fields.table.addEventListener("change", listRows);
  fields.row.addEventListener("change", () => listDialogues(true));
  fields.order.addEventListener("change", () => listDialogues(false));
  fields.dialogue.addEventListener("change", show);
  fields.previous.addEventListener("click", () => step(-1));
  fields.next.addEventListener("click", () => step(1));
  new ResizeObserver(() => drawArcs()).observe(board);
  fill(fields.table, data.tables.map((one, index) => [index, one.title]));
  listRows();
})();
