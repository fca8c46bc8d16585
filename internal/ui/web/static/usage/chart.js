// A stacked column for each request. Each series is one path, so a thousand requests cost no more nodes than three.

import { fill, h, svg } from "../lib/dom.js";

/** @typedef {import("./types.js").Request} Request */

/**
 * @typedef {object} Design
 * @property {string} title
 * @property {string} [note]
 * @property {import("./bill.js").Series[]} series
 * @property {(value: number, of?: Request | import("./types.js").Figures) => string} format
 * @property {{name: string, has: (request: Request) => boolean | undefined}[]} lanes mark requests, under their columns
 */

/** The least round number that is no less than n, and has a round half. @param {number} n */
function ceiling(n) {
  const unit = 10 ** Math.floor(Math.log10(n));
  return unit * ([1, 2, 3, 4, 6, 8].find((step) => step * unit >= n) ?? 10);
}

/** The numbers of the requests that the axis names. @param {number} count */
function ticks(count) {
  const step = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000].find((step) => count / step <= 8) ?? ceiling(count / 8);
  return Array.from({ length: Math.floor(count / step) }, (_, i) => (i + 1) * step);
}

/**
 * @param {Design} design
 * @param {import("./types.js").Bill} bill
 * @param {(index: number | null) => void} point hears which request the user points at
 */
export function chart(design, { requests, total }, point) {
  const count = requests.length;
  const width = count > 120 ? 1 : Math.min(0.76, count * 0.08);
  const top = ceiling(requests.reduce((most, r) => Math.max(most, design.series.reduce((sum, s) => sum + s.value(r), 0)), 0) || 1);
  /** @param {number} index @param {number} y @param {number} height */
  const box = (index, y, height, w = width) => `M${index + (1 - w) / 2} ${y.toFixed(2)}h${w}v${height.toFixed(2)}h${-w}z`;
  /** @param {string} name @param {Element[]} parts */
  const drawing = (name, ...parts) => svg("svg", { class: name, viewBox: `0 0 ${count} 100`, preserveAspectRatio: "none", "aria-hidden": true }, parts);

  const floors = requests.map(() => 100);
  const columns = design.series.map((series) => {
    const boxes = requests.map((request, i) => {
      const height = (100 * series.value(request)) / top;
      return height > 0 ? box(i, (floors[i] -= height), height) : "";
    });
    return svg("path", { class: series.tone, d: boxes.join("") });
  });
  const tasks = requests.map((r, i) => (i > 0 && r.run > requests[i - 1].run ? `M${i} 0v100` : "")).filter(Boolean);
  const cursor = svg("path", { class: "u-cursor" });
  const plot = drawing("u-plot", svg("path", { class: "u-grid", d: [0, 50, 100].map((y) => `M0 ${y}h${count}`).join("") }), ...columns,
    svg("path", { class: "u-tasks", d: tasks.length <= 40 ? tasks.join("") : "" }), cursor);

  const lanes = design.lanes.filter((lane) => requests.some(lane.has)).flatMap((lane) => [
    h("span", { class: "u-lane-name" }, lane.name),
    drawing("u-lane", svg("path", { d: requests.map((r, i) => (lane.has(r) ? box(i, 0, 100, Math.max(width, count / 300)) : "")).join("") })),
  ]);
  const axis = h("div", { class: "u-axis" }, ticks(count).map((number) => {
    const label = h("span", null, number);
    label.style.left = `${(100 * (number - 0.5)) / count}%`;
    return label;
  }));

  plot.addEventListener("pointermove", (event) => {
    const { left, width } = plot.getBoundingClientRect();
    point(Math.max(0, Math.min(count - 1, Math.floor((count * (event.clientX - left)) / width))));
  });
  const legend = h("ul", { class: "u-legend" });
  const element = h("figure", { class: "card u-chart" },
    h("header", null, h("h2", null, design.title), design.note && h("span", { class: "dim" }, design.note)),
    h("div", { class: "body stack" }, legend,
      h("div", { class: "u-frame", "aria-hidden": true },
        h("div", { class: "u-scale" }, [top, top / 2, 0].map((value) => h("span", null, design.format(value)))), plot, lanes, h("span"), axis)));

  /** Puts one request's figures in the legend, or with null the session's. @param {number | null} index */
  function show(index) {
    const of = index === null ? total : requests[index];
    cursor.setAttribute("d", index === null ? "" : box(index, 0, 100, Math.min(1, width * 1.3)));
    fill(legend, h("li", { class: "u-of" }, index === null ? "All requests" : `Request ${index + 1}`), design.series.map((series) =>
      h("li", null, h("i", { class: series.tone }), series.name, h("b", null, design.format(series.value(of), of)))));
  }
  return { element, show };
}
