// The figures of the charts as tables, for screen readers and for exact numbers.

import { h } from "../lib/dom.js";
import { cost } from "../lib/format.js";
import { inConversation, purpose, sourceSeries, tokenSeries } from "./bill.js";

/** @typedef {import("./types.js").Bill} Bill */

const series = [...tokenSeries, ...sourceSeries];

/** @param {import("./types.js").Request | import("./types.js").Figures} of */
function figures(of) {
  const counts = series.map((s) => (of.usage.estimated || sourceSeries.includes(s) ? "~" : "") + s.value(of).toLocaleString("en"));
  return [cost(of.usage) || "unknown", ...counts].map((text) => h("td", { class: "num" }, text));
}

/** @param {string} caption @param {string[]} names of the columns before the figures @param {HTMLElement[]} rows @param {Bill} bill */
function table(caption, names, rows, bill) {
  return h("div", { class: "u-table", tabindex: 0, role: "region", "aria-label": caption },
    h("table", { class: "table" },
      h("caption", { class: "unseen" }, caption),
      h("thead", null, h("tr", null, names.map((name) => h("th", { scope: "col" }, name)),
        ["Cost", ...series.map((s) => s.name)].map((name) => h("th", { scope: "col", class: "num" }, name)))),
      h("tbody", null, rows),
      h("tfoot", null, h("tr", null, h("th", { scope: "row", colspan: names.length }, "Total"), figures(bill.total)))));
}

/** @param {Bill} bill @param {(entry: number) => void} openRound */
export function requestTable(bill, openRound) {
  return table("Tokens and cost of each request", ["Request", "For", "Model"], bill.requests.map((request, i) =>
    h("tr", null,
      h("th", { scope: "row" }, inConversation(request)
        ? h("button", { class: "link", title: "Open in the debugger", onclick: () => openRound(request.entry) }, i + 1) : i + 1),
      h("td", null, purpose(request)), h("td", null, request.model), figures(request))), bill);
}

/** @param {Bill} bill */
export function taskTable(bill) {
  return table("Tokens and cost of each task", ["Task", "Status", "Requests"], bill.runs.map((run) =>
    h("tr", null, h("th", { scope: "row", class: "clip", title: run.task }, run.task),
      h("td", null, run.status.replaceAll("_", " ")), h("td", null, run.requests), figures(run))), bill);
}
