// Sortable tables, intervals on a line of their own, and the table of contents.
(() => {
  const SCALES = { k: 1e3, M: 1e6, min: 60, h: 3600 };

  function sortKey(cell) {
    const text = cell.textContent.trim();
    if (cell.style.textAlign !== "right") return text || null;
    if (text.startsWith("under")) return 0;
    const match = text.replaceAll(",", "").match(/([-+]?\d+(?:\.\d+)?) ?(k|M|min|h)?/);
    return match ? Number(match[1]) * (SCALES[match[2]] ?? 1) : null;
  }

  function sortBy(table, heading) {
    const before = heading.getAttribute("aria-sort");
    const descends = before ? before === "ascending" : heading.style.textAlign === "right";
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
    const keyed = [...table.tBodies[0].rows].map((row) => {
      const isBound = row.cells[0].querySelector("em") !== null; // no parser: it stays last
      return { row, key: isBound ? null : sortKey(row.cells[heading.cellIndex]) };
    });
    keyed.sort((a, b) => {
      if (a.key === null || b.key === null) return (a.key === null) - (b.key === null);
      const order = typeof a.key === "number"
        ? a.key - b.key
        : a.key.localeCompare(b.key, undefined, { numeric: true });
      return descends ? -order : order;
    });
    table.tBodies[0].append(...keyed.map(({ row }) => row));
  }

  function setIntervalApart(cell) {
    const text = cell.lastChild;
    const start = text?.nodeType === Node.TEXT_NODE ? text.data.search(/\([-+\d.]+(–| to )/) : -1;
    if (start < 0) return;
    const interval = Object.assign(document.createElement("span"), { className: "interval" });
    interval.append(text.splitText(start));
    cell.append(interval);
  }

  for (const table of document.querySelectorAll("table")) {
    const frame = Object.assign(document.createElement("div"), { className: "scrolling" });
    table.replaceWith(frame);
    frame.append(table);
    for (const heading of table.tHead.rows[0].cells) {
      const button = document.createElement("button");
      button.append(...heading.childNodes);
      heading.append(button);
      heading.addEventListener("click", () => sortBy(table, heading));
    }
    table.querySelectorAll('td[style*="right"]').forEach(setIntervalApart);
  }

  document.querySelectorAll("h2").forEach((heading, index) => {
    heading.id = `section-${index}`;
    const link = Object.assign(document.createElement("a"), { href: `#${heading.id}` });
    link.textContent = heading.textContent;
    document.querySelector("nav").append(link);
  });
})();
