// Sorting, search and folding for the report's tables, and the choice of the flame graph's metric.
"use strict";
(() => {
  const MOST_UNFOLDED_ROWS = 200;

  // A list is a tree whose rows are all at the top.
  function readRows(table) {
    const root = { children: [], isOpen: true };
    const open = [root];
    const rows = Array.from(table.querySelectorAll("tr[data-depth]"), (element) => {
      const depth = Number(element.dataset.depth);
      const name = (element.querySelector(".name span") ?? element).textContent;
      const row = { element, depth, name, parent: open[depth], children: [], isOpen: true };
      row.parent.children.push(row);
      open[depth + 1] = row;
      return row;
    });
    return { root, rows };
  }

  function addFoldButton(row, redraw) {
    row.button = document.createElement("button");
    row.button.className = "fold";
    row.button.setAttribute("aria-label", row.name);
    row.button.addEventListener("click", () => {
      row.isOpen = !row.isOpen;
      redraw();
    });
    row.element.cells[0].prepend(row.button);
  }

  // Returns the rows in their new order. Siblings are sorted, and what is absent comes last.
  function sortRows(root, column, isText, sign) {
    const keyOf = ({ element, name }) => {
      const cell = element.cells[column];
      if (isText) return cell.classList.contains("name") ? name : cell.textContent;
      return "value" in cell.dataset ? Number(cell.dataset.value) : null;
    };
    const compare = ({ key: a }, { key: b }) => {
      if (a === null || b === null) return (a === null) - (b === null);
      return sign * (isText ? a.localeCompare(b) : a - b);
    };
    const sorted = [];
    for (const stack = [root]; stack.length; ) {
      const row = stack.pop();
      if (row !== root) sorted.push(row);
      for (const child of row.children) child.key = keyOf(child);
      row.children.sort(compare);
      for (let i = row.children.length; i-- > 0; ) stack.push(row.children[i]);
    }
    return sorted;
  }

  function attach(table) {
    const section = table.closest("section");
    const search = section.querySelector("input");
    const { root, rows } = readRows(table);
    const headings = Array.from(table.tHead.rows[0].cells);

    function draw() {
      for (const row of rows) {
        row.element.hidden = row.isFiltered || !row.parent.isOpen || row.parent.element?.hidden;
        row.button?.setAttribute("aria-expanded", row.isOpen);
      }
    }

    // Shows the matches, the way to them, and what lies below them.
    function find() {
      const query = search.value.toLowerCase();
      for (const row of rows) {
        row.isMatch = query !== "" && row.name.toLowerCase().includes(query);
        row.isInMatch = row.isMatch || row.parent.isInMatch;
        row.isFiltered = query !== "" && !row.isInMatch;
        row.element.classList.toggle("match", row.isMatch && table.classList.contains("tree"));
      }
      for (const row of rows.slice().reverse()) {
        row.leadsToMatch = row.children.some((child) => child.isMatch || child.leadsToMatch);
        if (row.leadsToMatch) Object.assign(row, { isFiltered: false, isOpen: true });
      }
      section.querySelector(".no-match").hidden = !query || rows.some((row) => row.isMatch);
      draw();
    }

    function sortBy(heading) {
      const isText = heading.classList.contains("text");
      const order = heading.getAttribute("aria-sort");
      const ascends = order ? order === "descending" : isText;
      for (const each of headings) each.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", ascends ? "ascending" : "descending");
      for (const row of sortRows(root, heading.cellIndex, isText, ascends ? 1 : -1))
        table.tBodies[0].append(row.element);
    }

    for (const heading of headings.filter((each) => each.textContent)) {
      const button = document.createElement("button");
      button.append(...heading.childNodes);
      button.addEventListener("click", () => sortBy(heading));
      heading.append(button);
    }
    for (const row of rows.filter((each) => each.children.length)) {
      addFoldButton(row, draw);
      row.isOpen = rows.length <= MOST_UNFOLDED_ROWS || row.depth === 0;
    }
    for (const button of section.querySelectorAll("[data-unfold]"))
      button.addEventListener("click", () => {
        for (const row of rows) row.isOpen = button.dataset.unfold === "true";
        draw();
      });
    search?.addEventListener("input", find);
    draw();
  }

  document.querySelectorAll("table.list, table.tree").forEach(attach);

  const metric = document.getElementById("flame-metric");
  metric?.addEventListener("change", () => {
    for (const graph of document.querySelectorAll("[data-metric]"))
      graph.hidden = graph.dataset.metric !== metric.value;
    document.dispatchEvent(new Event("flames-shown"));
  });
})();
