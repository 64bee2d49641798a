// One dialogue. A parser's arcs are on the right, and the gold ones or another parser's on the left.
(() => {
  const data = JSON.parse(document.getElementById("viewer-data").textContent);
  const viewer = document.getElementById("viewer");
  const fields = viewer.querySelector("form").elements;
  const board = viewer.querySelector(".dialogue");
  const SVG = "http://www.w3.org/2000/svg";
  let drawArcs = () => {};

  const table = () => data.tables[fields.table.value];
  const dialogues = () => data.corpora[table().corpus];
  const parser = () => table().rows[fields.row.value];
  const other = () => table().rows[fields.other.value];
  const relationName = (relation) => data.relations[relation] ?? "(no label)";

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
      return { head, dependent, relation: relationName(relation), verdict };
    });
  }

  // Every side is judged against the gold links, and those against the parser's.
  function sides(index) {
    const gold = dialogues()[index].links, predicted = parser().answers[index];
    const wanted = fields.relation.value === "" ? null : relationName(fields.relation.value);
    const all = { gold: judged(gold, predicted), predicted: judged(predicted, gold) };
    if (other()) all.other = judged(other().answers[index], gold);
    // A link that should have the relation, or was given it, stays on every side.
    const ends = (link) => `${link.head},${link.dependent}`;
    const kept = new Set(Object.values(all).flat().filter((link) => link.relation === wanted).map(ends));
    for (const side in all) all[side] = all[side].filter((link) => wanted === null || kept.has(ends(link)));
    return all;
  }

  function errors({ gold, predicted }) {
    return [...gold, ...predicted].filter((link) => link.verdict !== "right").length;
  }

  function differences({ gold, predicted, other = gold }) {
    const [a, b] = [predicted, other].map((links) => new Set(links.map((link) => JSON.stringify(link))));
    return [...a].filter((link) => !b.has(link)).length + [...b].filter((link) => !a.has(link)).length;
  }

  function fill(select, entries) {
    const kept = select.value;
    select.replaceChildren(...entries.map(([value, text]) => new Option(text, value)));
    return kept;
  }

  function arc(link, side, cells) {
    const isLeft = side !== "predicted", outward = isLeft ? -1 : 1;
    const [from, to] = [link.head, link.dependent].map((unit) => cells[unit][isLeft ? "left" : "right"]);
    const x = from.offsetLeft + (isLeft ? 0 : from.offsetWidth);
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
    if (fields.dialogue.value === "") {
      drawArcs = () => {};
      board.replaceChildren();
      viewer.querySelector("output").value = "No dialogue has such a link.";
      return;
    }
    const index = Number(fields.dialogue.value), links = sides(index);
    const left = other() ? "other" : "gold";
    const cells = dialogues()[index].units.map(([speaker, text], number) => ({
      left: element("div", "gold"),
      text: element("div", "text", element("span", "number", String(number)),
        element("b", "", speaker ? `${speaker}: ` : ""), text),
      right: element("div", "predicted"),
    }));
    const places = { gold: "text", [left]: "left", predicted: "right" };
    for (const [side, found] of Object.entries(links)) {
      for (const link of found) {
        const isInText = places[side] === "text", text = `${link.head}: ${link.relation}`;
        const label = element("span", `label ${isInText ? "expected" : link.verdict}`, isInText ? `gold ${text}` : text);
        cells[link.dependent][places[side]].append(label);
      }
    }
    const canvas = shape("svg", { "aria-hidden": "true" });
    board.replaceChildren(
      element("div", "gold heading", other()?.name ?? "Gold"),
      element("div", "predicted heading", other() ? parser().name : "Predicted"),
      ...cells.flatMap(Object.values), canvas,
    );
    drawArcs = () => canvas.replaceChildren(
      ...[left, "predicted"].flatMap((side) => links[side].map((one) => arc(one, side, cells))),
    );
    drawArcs();
    const score = (found) => `${found.filter((link) => link.verdict === "right").length} of ` +
      `${links.gold.length} gold links found; ${found.length} predicted.`;
    viewer.querySelector("output").value =
      other() ? `Left: ${score(links.other)} Right: ${score(links.predicted)}` : score(links.predicted);
  }

  function listDialogues(keepsChoice) {
    const all = dialogues().map((_, index) => sides(index));
    const hasLinks = (index) => Object.values(all[index]).flat().length > 0;
    const order = [...all.keys()].filter((index) => fields.relation.value === "" || hasLinks(index));
    const measure = { errors, differences }[fields.order.value];
    if (measure) {
      const counts = all.map(measure);
      order.sort((a, b) => counts[b] - counts[a]);
    }
    const kept = fill(fields.dialogue, order.map((i) => [i, `${i}. ${dialogues()[i].name}`]));
    if (keepsChoice && order.includes(Number(kept))) fields.dialogue.value = kept;
    show();
  }

  function listRows() {
    const rows = table().rows.map((row, index) => [index, row.name]);
    const graphs = [...dialogues().map((one) => one.links), ...table().rows.flatMap((row) => row.answers)];
    const relations = [...new Set(graphs.flat().map((link) => link[2]))].map((one) => [one, relationName(one)]);
    fill(fields.row, rows);
    fill(fields.other, [["", "the gold links"], ...rows]);
    fill(fields.relation, [["", "all"], ...relations.sort((a, b) => a[1].localeCompare(b[1]))]);
    listDialogues(false);
  }

  function step(by) {
    const count = fields.dialogue.length;
    fields.dialogue.selectedIndex = (fields.dialogue.selectedIndex + by + count) % count;
    show();
  }

  fields.table.addEventListener("change", listRows);
  for (const name of ["row", "other", "relation"]) {
    fields[name].addEventListener("change", () => listDialogues(true));
  }
  fields.order.addEventListener("change", () => listDialogues(false));
  fields.dialogue.addEventListener("change", show);
  fields.previous.addEventListener("click", () => step(-1));
  fields.next.addEventListener("click", () => step(1));
  new ResizeObserver(() => drawArcs()).observe(board);
  fill(fields.table, data.tables.map((one, index) => [index, one.title]));
  listRows();
})();
