// Zoom, search and keys for each flame graph of the document, which may be SVG or HTML.
"use strict";
(() => {
  const search = document.getElementById("flame-search");
  const status = document.getElementById("flame-status");
  if (!search) return;
  const hint = status.textContent;

  // Frames are in the order of a walk, parents first, and lie lower the deeper they are.
  function readFrames(graph) {
    const open = [];
    return Array.from(graph.querySelectorAll(".frame"), (element) => {
      const [name, values] = element.querySelector("title").textContent.split("\n");
      const [left, y, width] = ["x", "y", "width"].map((key) => parseFloat(element.getAttribute(key)));
      while (open.length && open[open.length - 1].y >= y) open.pop();
      const frame = { element, name, values, left, y, width, parent: open[open.length - 1], children: [] };
      frame.text = element.querySelector("text");
      frame.label = frame.text.textContent;
      frame.parent?.children.push(frame);
      open.push(frame);
      return frame;
    });
  }

  // A query is a regular expression; one that is not valid, such as "f(", is plain text.
  function matcher(query) {
    const contains = (name) => name.toLowerCase().includes(query.toLowerCase());
    try {
      const pattern = new RegExp(query, "i");
      return (name) => pattern.test(name) || contains(name);
    } catch {
      return contains;
    }
  }

  function attach(graph) {
    const frames = readFrames(graph);
    const byElement = new Map(frames.map((frame) => [frame.element, frame]));
    const root = frames[0];
    if (!root) return;
    let zoomed = root;
    let current = root;
    let summary = hint;

    function draw() {
      if (graph.closest("[hidden]")) return;
      const pixels = graph.width.baseVal.value;
      const above = new Set();
      const inside = new Set([zoomed]);
      for (let frame = zoomed.parent; frame; frame = frame.parent) above.add(frame);
      for (const frame of frames) {
        if (inside.has(frame.parent)) inside.add(frame);
        const isAbove = above.has(frame);
        const left = isAbove ? 0 : (frame.left - zoomed.left) / zoomed.width;
        const width = isAbove ? 1 : frame.width / zoomed.width;
        frame.element.setAttribute("x", `${left * 100}%`);
        frame.element.setAttribute("width", `${width * 100}%`);
        frame.element.classList.toggle("above", isAbove);
        frame.element.classList.toggle("outside", !isAbove && !inside.has(frame));
        frame.text.textContent = fitLabel(frame.label, width * pixels);
      }
    }

    function describe(frame) {
      status.textContent = frame ? `${frame.name}: ${frame.values}` : summary;
    }

    function select(frame) {
      current.element.classList.remove("current");
      current = frame;
      current.element.classList.add("current");
      describe(frame);
    }

    function zoom(frame) {
      zoomed = frame;
      draw();
      select(frame);
    }

    // A match within a match counts once.
    function find() {
      if (graph.closest("[hidden]")) return;
      const matches = matcher(search.value);
      const counted = new Set();
      let share = 0;
      for (const frame of frames) {
        const isMatch = search.value !== "" && frame !== root && matches(frame.name);
        frame.element.classList.toggle("match", isMatch);
        if (isMatch && !counted.has(frame.parent)) share += frame.width;
        if (isMatch || counted.has(frame.parent)) counted.add(frame);
      }
      summary = search.value ? `${graph.dataset.matched} ${share.toFixed(2)}%` : hint;
      describe();
    }

    function move(frame) {
      if (frame?.element.classList.contains("outside")) zoom(frame);
      else if (frame) select(frame);
    }

    const sibling = (step) => current.parent?.children[current.parent.children.indexOf(current) + step];
    const keys = {
      ArrowUp: () => move(current.parent),
      ArrowDown: () => move(current.children[0]),
      ArrowLeft: () => move(sibling(-1)),
      ArrowRight: () => move(sibling(1)),
      Enter: () => zoom(current),
      Escape: () => zoom(root),
    };
    const frameAt = (event) => byElement.get(event.target.closest(".frame"));

    graph.addEventListener("keydown", (event) => {
      if (!keys[event.key]) return;
      event.preventDefault();
      keys[event.key]();
    });
    graph.addEventListener("click", (event) => zoom(frameAt(event) ?? root));
    graph.addEventListener("mouseover", (event) => describe(frameAt(event)));
    graph.addEventListener("mouseleave", () => describe());
    search.addEventListener("input", find);
    window.addEventListener("resize", draw);
    document.addEventListener("flames-shown", () => {
      draw();
      find();
    });
    root.element.classList.add("current");
    draw();
  }

  document.querySelectorAll(".flames").forEach(attach);
})();
