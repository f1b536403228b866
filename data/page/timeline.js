// A cursor on each timeline, which the pointer and the keys move, and a line that reads it out.
"use strict";
document.querySelectorAll(".timeline").forEach((timeline) => {
  const steps = timeline.dataset.steps.split("|");
  const cursor = timeline.querySelector(".cursor");
  const axis = timeline.querySelector(".axis");
  const status = timeline.nextElementSibling;
  const phases = Array.from(timeline.querySelectorAll(".phases svg"), (element) => ({
    text: element.querySelector("text"),
    name: element.querySelector("title").textContent,
    left: parseFloat(element.getAttribute("x")) / 100,
    width: parseFloat(element.getAttribute("width")) / 100,
  }));
  let step = 0;

  function fitLabels() {
    const pixels = axis.getBoundingClientRect().width;
    for (const { text, name, width } of phases) text.textContent = fitLabel(name, width * pixels);
  }

  function moveTo(wanted) {
    step = Math.max(0, Math.min(steps.length - 1, Math.floor(wanted)));
    const at = (step + 0.5) / steps.length;
    const plot = axis.getBoundingClientRect();
    const open = phases.filter(({ left, width }) => left <= at && at < left + width);
    cursor.style.left = `${plot.left - timeline.getBoundingClientRect().left + at * plot.width}px`;
    cursor.hidden = false;
    status.textContent = [steps[step], open.map(({ name }) => name).join(" > ")].filter(Boolean).join(" · ");
  }

  fitLabels();
  window.addEventListener("resize", fitLabels);
  timeline.addEventListener("pointermove", (event) => {
    const plot = axis.getBoundingClientRect();
    moveTo(((event.clientX - plot.left) / plot.width) * steps.length);
  });
  timeline.addEventListener("keydown", (event) => {
    const stride = event.shiftKey ? 20 : 1;
    const wanted = { ArrowLeft: step - stride, ArrowRight: step + stride, Home: 0, End: steps.length }[event.key];
    if (wanted === undefined) return;
    event.preventDefault();
    moveTo(wanted);
  });
});
