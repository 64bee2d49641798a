// What a reader can do with tables: sort them, compare two rows, and find one on a long page.
(() => {
  const SCALES = { k: 1e3, M: 1e6, min: 60, h: 3600 };
  const firstOrders = new WeakMap();
  const isNumeric = (cell) => cell.style.textAlign === "right";
  const metricOf = (table) => table.closest(".summary")?.querySelector("[name=metric]");

  // Of "UAS / LAS", the key is the part that is asked for, or else the last.
  function sortKey(cell, part) {
    const text = cell.textContent.trim();
    if (!isNumeric(cell)) return text || null;
    if (text.startsWith("under")) return 0;
    const parts = text.split(" / "), figure = parts[part] ?? parts.at(-1);
    const match = figure.replaceAll(",", "").match(/([-+]?\d+(?:\.\d+)?) ?(k|M|min|h)?/);
    return match ? Number(match[1]) * (SCALES[match[2]] ?? 1) : null;
  }

  // An order is "COLUMN up" or "COLUMN down", and may end in the name of a metric.
  function sort(table, order) {
    const [, title, direction, metric] = order?.match(/^(.*) (up|down) ?(.*)$/) ?? [];
    const headings = [...table.tHead.rows[0].cells], heading = headings.find((cell) => cell.textContent === title);
    const menu = metricOf(table), blocks = firstOrders.get(table);
    if (order && !heading) notice(`No column is named “${title ?? order}”.`);
    if (menu && metric) menu.value = metric;
    for (const cell of headings) cell.removeAttribute("aria-sort");
    heading?.setAttribute("aria-sort", direction === "down" ? "descending" : "ascending");
    // Lines in italics are no system, and stay last.
    const keyed = blocks.map((block) => {
      const cells = (block.rows?.[0] ?? block).cells, isApart = cells[0].querySelector("em") !== null;
      return { block, isApart, key: heading && !isApart ? sortKey(cells[heading.cellIndex], menu?.selectedIndex) : null };
    });
    if (heading) keyed.sort((a, b) => {
      if (a.key === null || b.key === null) return a.isApart - b.isApart || (a.key === null) - (b.key === null);
      const rising = typeof a.key === "number" ? a.key - b.key : a.key.localeCompare(b.key, undefined, { numeric: true });
      return direction === "down" ? -rising : rising;
    });
    blocks[0]?.parentNode.append(...keyed.map(({ block }) => block));
  }

  function decorate(cell) {
    const text = cell.lastChild;
    const start = text?.nodeType === Node.TEXT_NODE ? text.data.search(/\([-+\d.]+(–| to )|\([\d,]+\)/) : -1;
    const isShare = cell.closest(".bars") ? /^\d+\.\d/.test(cell.textContent) : cell.closest(".heat") && cell.cellIndex > 1;
    if (isShare) cell.style.setProperty("--share", `${parseFloat(cell.textContent) || 0}%`);
    if (start >= 0) cell.append(element("span", "interval", text.splitText(start)));
  }

  function prepare(table, key) {
    const frame = Object.assign(element("div", "scrolling"), { tabIndex: 0 });
    table.replaceWith(frame);
    frame.append(table);
    for (const cell of table.querySelectorAll("td, th")) {
      if (cell.cellIndex >= table.dataset.textColumns) cell.style.textAlign = "right";
      if (isNumeric(cell) && cell.tagName === "TD") decorate(cell);
    }
    // A system's published line shares its tbody, and moves with it.
    firstOrders.set(table, table.tBodies.length > 1 ? [...table.tBodies] : [...table.tBodies[0]?.rows ?? []]);
    const choose = (heading, descends) => {
      const order = [heading.textContent, descends ? "down" : "up", metricOf(table)?.value].join(" ").trim();
      remember(key, order);
      sort(table, order);
    };
    for (const heading of table.tHead.rows[0].cells) {
      heading.appendChild(element("button", "")).setAttribute("aria-label", `Sort by ${heading.textContent}`);
      heading.addEventListener("click", (event) => {
        const before = heading.getAttribute("aria-sort");
        if (!event.target.closest("a")) choose(heading, before ? before === "ascending" : isNumeric(heading));
      });
    }
    metricOf(table)?.addEventListener("change", () => {
      const heading = table.querySelector("[aria-sort]") ?? table.tHead.rows[0].cells[1];
      choose(heading, heading.getAttribute("aria-sort") !== "ascending");
    });
  }

  function compare(form) {
    const chosen = [form.elements.a.value, form.elements.b.value];
    const lines = JSON.parse(form.dataset.verdicts).map(({ title, names, sentences }) => {
      const key = chosen.map((name) => names.indexOf(name)).sort((i, j) => i - j).join(" ");
      return element("p", "", element("b", "", title ? `${title}: ` : ""), sentences[key] ?? "One of the two has no score.");
    });
    lines.push(element("p", "faint", "This tests one pair. The mark ≈ also allows for the other pairs of a table."));
    form.querySelector("output").replaceChildren(...(chosen.includes("") || chosen[0] === chosen[1] ? [] : lines));
  }

  function openPair(form, query, suffix) {
    for (const menu of form.querySelectorAll("select")) {
      const wanted = query.get(menu.name + suffix) ?? "";
      menu.value = [...menu.options].some((option) => option.value === wanted) ? wanted : "";
      if (menu.value !== wanted) notice(`This table has no row “${wanted}”.`);
      menu.onchange = () => {
        remember(menu.name + suffix, menu.value);
        compare(form);
      };
    }
    compare(form);
  }

  function openContents(view, wanted) {
    const headings = [...view.querySelectorAll("h2")];
    view.querySelector(".contents").replaceChildren(...headings.map(({ textContent }) => {
      const href = `#${view.dataset.view}?${new URLSearchParams({ at: textContent })}`;
      return element("li", "", Object.assign(element("a", "", textContent), { href }));
    }));
    const heading = headings.find((section) => section.textContent === wanted);
    if (wanted && !heading) notice(`This page has no section “${wanted}”.`);
    heading?.scrollIntoView();
  }

  document.addEventListener("view", ({ target: view, detail: query }) => {
    view.querySelectorAll("table").forEach((table, place) => {
      const key = `sort${place || ""}`;
      if (!firstOrders.has(table)) prepare(table, key);
      if (query.has(key) || table.querySelector("[aria-sort]")) sort(table, query.get(key));
    });
    view.querySelectorAll(".pair").forEach((form, place) => openPair(form, query, place || ""));
    if (view.querySelector(".contents")) openContents(view, query.get("at"));
  });
})();
