// Sortable tables, with intervals on a line of their own.
(() => {
  const SCALES = { k: 1e3, M: 1e6, min: 60, h: 3600 };
  const isNumeric = (cell) => cell.style.textAlign === "right";

  // Of "UAS / LAS", the part that is asked for, or else the last.
  function sortKey(cell, part) {
    const text = cell.textContent.trim();
    if (!isNumeric(cell)) return text || null;
    if (text.startsWith("under")) return 0;
    const parts = text.split(" / "), own = parts[part] ?? parts.at(-1);
    const match = own.replaceAll(",", "").match(/([-+]?\d+(?:\.\d+)?) ?(k|M|min|h)?/);
    return match ? Number(match[1]) * (SCALES[match[2]] ?? 1) : null;
  }

  function sortBy(table, heading, descends) {
    const part = table.closest(".summary")?.querySelector("select")?.selectedIndex;
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
    // A system's published line shares its tbody. Lines in italics are no system, and stay last.
    const blocks = table.tBodies.length > 1 ? [...table.tBodies] : [...table.tBodies[0].rows];
    const keyed = blocks.map((block) => {
      const cells = (block.rows?.[0] ?? block).cells, isApart = cells[0].querySelector("em") !== null;
      return { block, isApart, key: isApart ? null : sortKey(cells[heading.cellIndex], part) };
    });
    keyed.sort((a, b) => {
      if (a.key === null || b.key === null) return a.isApart - b.isApart || (a.key === null) - (b.key === null);
      const order = typeof a.key === "number" ? a.key - b.key : a.key.localeCompare(b.key, undefined, { numeric: true });
      return descends ? -order : order;
    });
    blocks[0]?.parentNode.append(...keyed.map(({ block }) => block));
  }

  function setIntervalApart(cell) {
    const text = cell.lastChild;
    const start = text?.nodeType === Node.TEXT_NODE ? text.data.search(/\([-+\d.]+(–| to )/) : -1;
    if (start >= 0) cell.append(element("span", "interval", text.splitText(start)));
  }

  function prepare(table) {
    const frame = Object.assign(element("div", "scrolling"), { tabIndex: 0 });
    table.replaceWith(frame);
    frame.append(table);
    for (const heading of table.tHead.rows[0].cells) {
      const button = element("button", "");
      button.setAttribute("aria-label", `Sort by ${heading.textContent}`);
      heading.append(button);
      heading.addEventListener("click", (event) => {
        const before = heading.getAttribute("aria-sort");
        if (!event.target.closest("a")) sortBy(table, heading, before ? before === "ascending" : isNumeric(heading));
      });
    }
    table.querySelectorAll('td[style*="right"]').forEach(setIntervalApart);
    table.closest(".summary")?.querySelector("select")?.addEventListener("change", () => {
      const heading = table.querySelector("[aria-sort]") ?? table.tHead.rows[0].cells[1];
      sortBy(table, heading, heading.getAttribute("aria-sort") !== "ascending");
    });
  }

  document.addEventListener("view", (event) => {
    event.target.querySelectorAll(":not(.scrolling) > table").forEach(prepare);
  });
})();
