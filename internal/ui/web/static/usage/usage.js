// Where a session's tokens and money went.

import { get } from "../lib/api.js";
import { fill, h, reason, stylesheet } from "../lib/dom.js";
import { cost, dollars, percent, tokens } from "../lib/format.js";
import { refresher } from "../lib/refresh.js";
import { costSeries, inConversation, purpose, sourceSeries, tokenSeries } from "./bill.js";
import { chart } from "./chart.js";
import { requestTable, taskTable } from "./tables.js";

/** @typedef {import("./types.js").Bill} Bill */

/** @type {import("./chart.js").Design[]} */
const designs = [
  {
    title: "Tokens", note: "cached against fresh, for each request", series: tokenSeries,
    format: (value, of) => (of?.usage.estimated ? "~" : "") + tokens(value),
    lanes: [
      { name: "subagent", has: (r) => r.step === "subagent" },
      { name: "summary", has: (r) => r.step === "summarise" },
      { name: "memory", has: (r) => r.step === "remember" },
      { name: "estimated", has: (r) => r.usage.estimated },
    ],
  },
  {
    title: "What the input held", note: "estimated, as providers count whole requests", series: sourceSeries,
    format: (value, of) => (of ? "~" : "") + tokens(value), lanes: [],
  },
  {
    title: "Cost", note: "estimated from list prices", series: costSeries,
    format: (value, of) => (of ? cost(of.usage) || "price unknown" : dollars(value)),
    lanes: [{ name: "no price", has: (r) => r.usage.unpriced }],
  },
];

/** @param {Bill} bill */
function totals({ total, requests }) {
  const { usage } = total;
  const about = usage.estimated ? "~" : "";
  const aside = requests.filter((r) => !inConversation(r)).length;
  const unpriced = requests.filter((r) => r.usage.unpriced).length;
  const counted = usage.estimated ? "partly estimated" : "as reported";
  return h("dl", { class: "u-totals" }, [
    ["Requests", total.requests.toLocaleString("en"), aside ? `${aside} beside the conversation` : "on all branches"],
    ["Input", about + usage.input_tokens.toLocaleString("en"), `${percent(usage.cached_tokens, usage.input_tokens)} cached`],
    ["Output", about + usage.output_tokens.toLocaleString("en"), counted],
    ["Cost", cost(usage) || "Unknown", unpriced ? `no price for ${unpriced} of ${requests.length.toLocaleString("en")}` : "estimated"],
  ].map(([name, value, note]) => h("div", { class: "card" }, h("dt", null, name), h("dd", null, h("b", null, value), h("span", { class: "dim" }, note)))));
}

/** @type {import("../lib/view.js").Mount} */
export async function mount(root, context) {
  await stylesheet(new URL("usage.css", import.meta.url));
  /** @type {Bill | undefined} */
  let bill;
  /** @type {number | null} */
  let pointed = null;
  /** @type {ReturnType<typeof chart>[]} */
  let charts = [];

  const head = h("div");
  const said = h("span");
  const figures = h("div", {
    class: "stack u-charts", tabindex: 0, role: "group", "aria-label": "Charts. The arrow keys go through the requests; the tables below have every figure.",
    onkeydown, onpointerleave: () => point(null), onblur: () => point(null), ondblclick: openPointed,
  });
  const tables = [
    section("Each task", taskTable, true),
    section("Each request", (bill) => requestTable(bill, context.openRound), false),
  ];
  const content = h("div", { class: "stack", hidden: true }, h("p", { class: "u-said dim clip", "aria-live": "polite" }, said), figures, tables.map((table) => table.element));
  fill(root, h("div", { class: "usage stack" }, head, content));

  /** A table that is built only while it is open. @param {string} title @param {(bill: Bill) => HTMLElement} build @param {boolean} open */
  function section(title, build, open) {
    const body = h("div");
    const draw = () => void fill(body, element.open && bill && build(bill));
    /** @type {HTMLDetailsElement} */
    const element = h("details", { class: "card", open, ontoggle: draw }, h("summary", null, title), body);
    return { element, draw };
  }

  /** @param {number | null} index */
  function point(index) {
    pointed = index;
    for (const { show } of charts) show(index);
    const request = index === null ? undefined : bill?.requests[index];
    said.textContent = !request ? "Point at a request, or use the arrow keys. Enter or a double click opens it in the debugger."
      : [`Request ${Number(index) + 1}`, purpose(request), request.model, `${tokens(request.usage.input_tokens)} in`, `${tokens(request.usage.output_tokens)} out`, bill?.runs[request.run].task].join(" · ");
  }

  function openPointed() {
    const request = pointed === null ? undefined : bill?.requests[pointed];
    if (request && inConversation(request)) context.openRound(request.entry);
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const last = (bill?.requests.length ?? 0) - 1;
    const stride = event.shiftKey ? 10 : 1;
    const to = { ArrowLeft: (pointed ?? last + stride) - stride, ArrowRight: (pointed ?? -stride) + stride, Home: 0, End: last }[event.key];
    if (event.key === "Enter") openPointed();
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    point(Math.max(0, Math.min(last, to)));
  }

  /** @param {Bill | undefined} latest */
  function draw(latest) {
    bill = latest;
    content.hidden = !latest?.requests.length;
    if (!latest?.requests.length) return void fill(head, h("p", { class: "empty" }, "No request has been made yet. Each one's tokens and cost will show here."));
    const free = latest.total.usage.estimated_cost_usd === 0;
    charts = designs.filter((design) => !free || design.series !== costSeries).map((design) => chart(design, latest, point));
    fill(head, totals(latest));
    fill(figures, charts.map(({ element }) => element));
    for (const table of tables) table.draw();
    point(pointed);
  }

  const reload = refresher(
    async (signal) => draw(context.session ? await get(`/sessions/${context.session}/usage`, undefined, signal) : undefined),
    (error) => fill(head, h("p", { class: "notice bad", role: "alert" }, reason(error))),
    1000,
  );
  context.subscribe((event) => ["reply", "done", "state", "subagent", "reset"].includes(event.type) && reload.ask());
  reload.ask();
  return reload.stop;
}
