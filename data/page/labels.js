// Fits the labels of boxes in SVG, where CSS has no ellipsis.
"use strict";
const fitLabel = (() => {
  const MARGIN_PIXELS = 8;
  const LEAST_LETTERS = 3;
  const pen = document.createElementNS("http://www.w3.org/1999/xhtml", "canvas").getContext("2d");
  pen.font = `12px ${getComputedStyle(document.documentElement).fontFamily}`;

  return (label, boxPixels) => {
    const room = boxPixels - MARGIN_PIXELS;
    if (room <= 0) return "";
    const whole = pen.measureText(label).width;
    if (whole <= room) return label;
    for (let count = Math.ceil((label.length * room) / whole); count >= LEAST_LETTERS; count--) {
      const short = `${label.slice(0, count)}…`;
      if (pen.measureText(short).width <= room) return short;
    }
    return "";
  };
})();
