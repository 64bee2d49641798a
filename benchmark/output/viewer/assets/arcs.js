// The arcs of one side's links. A head's links share a lane, outside all shorter links that they pass.
function shape(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

// An arc has the places of its `head` and `dependent` in `rows`, its `label` and its `verdict`.
function drawLanes(arcs, rows, side) {
  const taken = rows.map(() => 0);
  const heads = new Map();
  for (const arc of arcs.filter(({ head }) => rows[head])) heads.set(arc.head, [...heads.get(arc.head) ?? [], arc]);
  const spans = [...heads].map(([head, outgoing]) => {
    const places = [head, ...outgoing.map((arc) => arc.dependent)];
    return { outgoing, low: Math.min(...places), high: Math.max(...places) };
  }).sort((a, b) => (a.high - a.low) - (b.high - b.low));
  for (const span of spans) {
    span.lane = 1 + Math.max(0, ...taken.slice(span.low, span.high));
    taken.fill(span.lane, span.low, span.high);
  }
  // In a narrow window, the labels stand under the text, and all sides' arcs to the left of it.
  const style = getComputedStyle(rows[0]), gutter = parseFloat(style.getPropertyValue("--gutter"));
  const isNarrow = style.display === "block", step = Math.min(10, (gutter - 14) / Math.max(1, ...taken));
  const x = (isNarrow ? side * gutter : rows[0].children[side + 1].offsetLeft) + gutter - 4;
  return spans.flatMap(({ outgoing, lane }) => outgoing.map((arc) => {
    const [head, dependent] = [rows[arc.head], rows[arc.dependent]];
    const from = head.offsetTop + 23, to = isNarrow ? dependent.offsetTop + 13 : arc.label.offsetTop + 9;
    const group = shape("g", { class: arc.verdict, "data-head": head.dataset.unit, "data-dependent": dependent.dataset.unit });
    group.append(shape("path", { d: `M${x},${from} H${x - 6 - lane * step} V${to} H${x - 5}` }),
      shape("polygon", { points: `${x},${to} ${x - 6},${to - 3.5} ${x - 6},${to + 3.5}` }));
    return group;
  }));
}
