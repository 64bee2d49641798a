// One dialogue: its text, and beside it the gold links and those of one or two parsers.
(() => {
  const viewer = document.getElementById("viewer");
  const fields = viewer.querySelector("form").elements;
  const board = viewer.querySelector(".dialogue");
  const PAGE = 300, MARKS = { right: "✓", relabelled: "≈", missed: "○", extra: "✗" };
  const ORDERS = [["", "most different first"], ["errors", "most errors first"], ["corpus", "as in the corpus"]];
  const parts = new Map();
  const part = (id) => parts.get(id) ?? parts.set(id, JSON.parse(document.getElementById(id).textContent)).get(id);
  // A link is [head, dependent, the relation's number], and may end in its confidence.
  const relationName = (link) => part("viewer-index").relations[link[2]] ?? "(no label)";
  const ends = (link) => `${link[0]},${link[1]}`, whole = (link) => `${ends(link)},${link[2]}`;
  const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
  let drawArcs = () => {};

  function judge(others, ifAbsent) {
    const labelled = new Set(others.map(whole)), pairs = new Set(others.map(ends));
    return (link) => labelled.has(whole(link)) ? "right" : pairs.has(ends(link)) ? "relabelled" : ifAbsent;
  }

  // A link that should have the relation, or was given it, stays on every side.
  function withRelation(sides, relation) {
    if (!relation) return sides;
    const kept = new Set(sides.flat().filter((link) => relationName(link) === relation).map(ends));
    return sides.map((links) => links.filter((link) => kept.has(ends(link))));
  }

  // Two units that both sides link, but with other relations, are one difference.
  function differences(first, second, relation) {
    const isCounted = (link) => !relation || relationName(link) === relation;
    const found = { right: new Set(), relabelled: new Set(), missed: new Set(), extra: new Set() };
    for (const [links, verdictOf] of [[first, judge(second, "missed")], [second, judge(first, "extra")]]) {
      for (const link of links.filter(isCounted)) {
        const verdict = verdictOf(link);
        found[verdict].add(verdict === "relabelled" ? ends(link) : whole(link));
      }
    }
    const [right, relabelled, missed, extra] = Object.values(found).map((links) => links.size);
    const text = `${missed} missed, ${extra} extra, ${relabelled} with another relation`;
    return { right, text, total: relabelled + missed + extra };
  }

  // The pieces of a text, of which every second one is the word.
  function split(text, word) {
    return word ? text.split(new RegExp(`(${word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i")) : [text];
  }

  // The menu takes the address's choice if it can, and otherwise says so.
  function offer(query, name, entries, usual = entries[0]?.[0]) {
    const select = fields[name], wanted = query.get(name);
    select.replaceChildren(...entries.map(([value, text]) => new Option(text, value)));
    const isKnown = entries.some(([value]) => String(value) === wanted);
    select.value = isKnown ? wanted : usual;
    if (wanted && !isKnown) notice(`There is no “${wanted}” to choose under ${select.parentNode.firstChild.data.trim()} here.`);
    select.parentNode.hidden = entries.length < 2 && name !== "dialogue";
    return select.value;
  }

  function chooseSides(query) {
    const { tables } = part("viewer-index");
    const key = offer(query, "setting", tables.map((setting) => [setting.key, setting.title]));
    const table = tables.find((setting) => setting.key === key);
    // A parser is chosen by its system, whose name has no mark and so holds in every setting.
    const names = table.parsers.map((parser) => [parser.system ?? parser.name, parser.name]);
    const a = offer(query, "a", names);
    if (query.get("b") === a) query.delete("b");
    const b = offer(query, "b", [["", "no other parser"], ...names.filter(([name]) => name !== a)]);
    const parsers = [a, b].flatMap((name) => table.parsers.filter((parser) => (parser.system ?? parser.name) === name));
    const gold = table.gold ? [{ name: table.gold_name ?? "Gold", links: table.gold, isGold: true }] : [];
    return { dialogues: part(table.dialogues), sides: [...gold, ...parsers] };
  }

  function listDialogues(dialogues, sides, relation, word, order) {
    const showsErrors = order === "errors" || sides.length === 2;
    const listed = dialogues.map((dialogue, index) => {
      const links = withRelation(sides.map((side) => part(side.links)[index]), relation);
      const apart = sides.length > 1 && differences(...(showsErrors ? links.slice(0, 2) : links.slice(1)), relation);
      const hits = word ? dialogue.units.reduce((sum, [, text]) => sum + (split(text, word).length - 1) / 2, 0) : 0;
      const remarks = [word && counted(hits, "time"), apart && (showsErrors ? apart.text : counted(apart.total, "difference"))];
      const remark = remarks.filter(Boolean).join("; ");
      return { index, dialogue, links, hits, total: apart?.total ?? 0, label: dialogue.name + (remark && ` (${remark})`) };
    }).filter((entry) => (!relation || entry.links.flat().length) && (!word || entry.hits));
    return order === "corpus" ? listed : listed.sort((x, y) => y.total - x.total);
  }

  // The lines without annotation have pages of their own, unless a thread is followed.
  function choosePage(query, { first, context, units, threads }, isMatch) {
    const numbers = [...new Set(threads)].filter((thread) => thread !== null).sort((x, y) => x - y);
    const sizeOf = (thread) => counted(threads.filter((number) => number === thread).length, "unit");
    const thread = offer(query, "thread", [["", "all"], ...numbers.map((number) => [number, `${number} (${sizeOf(number)})`])]);
    const shown = units.map((_, place) => first + place).filter((unit) => !thread || String(threads[unit - first]) === thread);
    const runs = thread ? [shown] : [shown.filter((unit) => unit < context), shown.filter((unit) => unit >= context)];
    const pages = runs.flatMap((run) => run.flatMap((_, place) => place % PAGE ? [] : [run.slice(place, place + PAGE)]));
    const annotated = pages.filter((page) => page.at(-1) >= context);
    const usual = [...annotated, ...pages].find((page) => page.some(isMatch)) ?? annotated[0] ?? pages[0] ?? [];
    const label = (page) => `${page[0]} to ${page.at(-1)}${annotated.includes(page) ? "" : ", not annotated"}`;
    const start = offer(query, "from", pages.map((page) => [page[0], label(page)]), usual[0]);
    return pages.find((page) => String(page[0]) === start) ?? [];
  }

  function open(query) {
    const { dialogues, sides } = chooseSides(query);
    const used = [...new Set(sides.flatMap((side) => part(side.links).flat().map(relationName)))].sort();
    const relation = offer(query, "relation", [["", "all"], ...used.map((name) => [name, name])]);
    fields.relation.parentNode.hidden = used.length < 2;
    const order = offer(query, "order", sides.length > 1 ? ORDERS : ORDERS.slice(0, 1));
    const word = fields.find.value = (query.get("find") ?? "").trim();
    viewer.querySelector(".key").hidden = sides.length < 2;
    viewer.querySelector(".key").lastElementChild.hidden = sides.length < 3;

    const listed = listDialogues(dialogues, sides, relation, word, order);
    const index = offer(query, "dialogue", listed.map((entry) => [entry.index, entry.label]));
    const hits = listed.reduce((sum, entry) => sum + entry.hits, 0);
    const sought = [relation, word && `“${word}” (${counted(hits, "time")})`].filter(Boolean).join(" and ");
    const lines = sought ? [`${listed.length} of ${counted(dialogues.length, "dialogue")} with ${sought}.`] : [];
    board.replaceChildren();
    drawArcs = () => {};
    const chosen = listed.find((entry) => String(entry.index) === index);
    if (chosen) {
      const { dialogue, links } = chosen, related = new Set(relation ? links.flat().map((link) => link[1]) : []);
      const isMatch = (unit) => word ? split(dialogue.units[unit - dialogue.first][1], word).length > 1 : related.has(unit);
      const page = choosePage(query, dialogue, isMatch);
      draw(dialogue, page, sides, links, word, isMatch);
      if (sides[0].isGold) lines.push(...sides.slice(1).map((side, at) => tally(side, dialogue, links[0], links[at + 1], relation)));
    }
    viewer.querySelector("output").replaceChildren(...lines.map((line) => element("div", "", line)));
    board.querySelector(".match")?.scrollIntoView({ block: "nearest" });
  }

  function tally(parser, dialogue, gold, predicted, relation) {
    const model = dialogue.fold ? ` (fold ${dialogue.fold})` : Number.isInteger(parser.seed) ? ` (seed ${parser.seed})` : "";
    const { right, text } = differences(gold, predicted, relation);
    return `${parser.name}${model}${relation && `, ${relation} only`}: ${right} right, ${text}.`;
  }

  function unitRow(dialogue, unit, word, differs) {
    const [speaker, text] = dialogue.units[unit - dialogue.first], thread = dialogue.threads[unit - dialogue.first] ?? null;
    const pieces = split(text, word).map((piece, place) => place % 2 ? element("mark", "", piece) : piece);
    const words = element("div", "text", element("span", "number", differs ? `${unit} ≠` : unit),
      element("b", "", speaker ? `${speaker}: ` : ""), ...pieces);
    const row = Object.assign(element("div", differs ? "unit differs" : "unit", words), { tabIndex: 0 });
    if (thread !== null) {
      const href = address("thread", { thread });
      words.append(Object.assign(element("a", "thread", `thread ${thread}`), { href, tabIndex: -1 }));
      row.style.setProperty("--thread", `oklch(60% .14 ${250 + thread * 137.5})`);
    }
    row.dataset.unit = unit;
    return row;
  }

  function draw(dialogue, page, sides, links, word, isMatch) {
    const [gold, ...answers] = sides[0].isGold ? links : [null];
    const verdicts = sides.map((side) => !gold ? () => "" : side.isGold ? judge(answers.flat(), "missed") : judge(gold, "extra"));
    const apart = (first, second) => first.filter((link) => !second.some((rival) => whole(rival) === whole(link)));
    const differing = new Set(answers.length > 1 ? [...apart(...answers), ...apart(answers[1], answers[0])].map((link) => link[1]) : []);
    const rows = page.map((unit) => unitRow(dialogue, unit, word, differing.has(unit)));
    const places = new Map(page.map((unit, place) => [unit, place]));
    rows[page.findIndex(isMatch)]?.classList.add("match");
    const arcs = sides.map((side, at) => {
      const cells = rows.map((row) => row.appendChild(element("div", "side")));
      if (sides.length > 1) cells.forEach((cell) => cell.dataset.side = side.name);
      return links[at].filter((link) => places.has(link[1])).map((link) => {
        const verdict = verdicts[at](link), name = part("viewer-index").relations[link[2]];
        const text = [MARKS[verdict], name ? `${link[0]}: ${name}` : `${link[0]}`, link[3]].filter(Boolean).join(" ");
        const label = cells[places.get(link[1])].appendChild(element("span", `label ${verdict}`, text));
        return { head: places.get(link[0]), dependent: places.get(link[1]), label, verdict };
      });
    });
    const headings = sides.map((side) => {
      const heading = element("div", side.colour ? "side system" : "side", side.name);
      heading.style.setProperty("--system", side.colour ?? "");
      return heading;
    });
    const canvas = shape("svg", { "aria-hidden": "true" });
    viewer.querySelector(".confidence").hidden = !links.flat().some((link) => Number(link[3]));
    board.style.setProperty("--sides", sides.length);
    board.append(element("div", "unit heading", element("div", "text"), ...headings), ...rows, canvas);
    drawArcs = () => {
      board.style.setProperty("--heading", `${board.firstChild.offsetHeight}px`);
      if (rows.length) canvas.replaceChildren(...arcs.flatMap((ofSide, at) => drawLanes(ofSide, rows, at)));
    };
    drawArcs();
  }

  function singleOut(event) {
    const unit = event.type.endsWith("out") ? undefined : event.target.closest(".unit")?.dataset.unit;
    for (const group of board.querySelectorAll("g")) {
      group.classList.toggle("faded", unit !== undefined && group.dataset.head !== unit && group.dataset.dependent !== unit);
    }
  }

  // A choice of pages holds for one thread, a thread for one dialogue, and a dialogue for one list.
  function address(changed, values = {}) {
    const narrowing = ["dialogue", "thread", "from"], dropped = narrowing.slice(narrowing.indexOf(changed) + 1);
    const chosen = [...fields].filter((field) => field.value && !dropped.includes(field.name));
    return `#parses?${new URLSearchParams({ ...Object.fromEntries(chosen.map((field) => [field.name, field.value])), ...values })}`;
  }

  // Next turns the page, then goes on to the next thread if one is followed, and then to the next dialogue.
  function step(by) {
    const canStep = (select) => select.value && select.options[select.selectedIndex + by]?.value;
    const select = [fields.from, fields.thread].find(canStep) ?? fields.dialogue;
    select.selectedIndex = (select.selectedIndex + by + select.length) % select.length;
    location.hash = address(select.name);
  }

  viewer.addEventListener("view", (event) => open(event.detail));
  viewer.addEventListener("change", (event) => location.hash = address(event.target.name));
  viewer.addEventListener("submit", (event) => event.preventDefault());
  fields.previous.addEventListener("click", () => step(-1));
  fields.next.addEventListener("click", () => step(1));
  // A browser takes a unit under the sticky heading to be in view.
  board.addEventListener("focusin", ({ target }) => target.matches(":focus-visible") && target.scrollIntoView({ block: "nearest" }));
  for (const type of ["mouseover", "mouseout", "focusin", "focusout"]) board.addEventListener(type, singleOut);
  new ResizeObserver(() => drawArcs()).observe(board);
})();
