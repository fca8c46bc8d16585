// The context: how full the window is, what has left it, and the summaries.
import { h, icon } from "../lib/dom.js";
import { percent, tokens, traffic } from "../lib/format.js";
import { tokenCount } from "./message.js";
import { badge, clock, facts, figure, fold, paged, verbatim } from "./parts.js";
import { tone } from "./rows.js";
import { wirePane } from "./wire.js";

/** @typedef {import("./types.js").Parts} Parts */
/** @typedef {import("./journal.js").Journal} Journal */

/** @type {[keyof Parts, string][]} */
const names = [
  ["system", "System prompt"],
  ["tools", "Tool definitions"],
  ["summaries", "Summaries"],
  ["retrieved", "Retrieved code"],
  ["results", "Tool results"],
  ["messages", "Messages"],
];

/** The window as a bar. @param {Parts} parts @param {number} window @param {number} [limit] */
function meter(parts, window, limit) {
  const whole = Math.max(window, names.reduce((sum, [part]) => sum + parts[part], 0));
  const words = names.map(([part, name]) => `${name}: about ${figure(parts[part])}`);
  const element = h("div", { class: "dbg-meter", role: "img", "aria-label": words.join(", ") });
  names.forEach(([part], i) => {
    if (parts[part]) element.appendChild(h("i", { "data-part": part, title: words[i] })).style.width = `${(100 * parts[part]) / whole}%`;
  });
  if (limit) element.appendChild(h("b", { title: `A request may take ${figure(limit)}` })).style.left = `${(100 * limit) / whole}%`;
  return element;
}

/** A request's bar and its key. The estimates of the parts are scaled to add up to its size. @param {Parts} estimates @param {number} size @param {number} window */
export function keyedMeter(estimates, size, window) {
  const whole = names.reduce((sum, [part]) => sum + estimates[part], 0) || 1;
  const parts = { ...estimates };
  for (const [part] of names) parts[part] = Math.round((estimates[part] * size) / whole);
  const key = names.filter(([part]) => parts[part]).map(([part, name]) => h("li", null, h("i", { "data-part": part }), `${name} ~${tokens(parts[part])}`));
  return [meter(parts, window), h("ul", { class: "dbg-key", "aria-hidden": true, title: "Estimated, as providers count whole requests" }, key)];
}

/** @param {import("./types.js").Stored} stored @param {Journal} source */
export function storedCard(stored, source, open = false) {
  const heading = [
    h("code", null, stored.reference),
    h("span", { class: "dim" }, stored.kind),
    h("span", { class: "clip grow" }, stored.title),
    badge(stored.covered ? "summarised" : `cut to ~${figure(stored.left)} tok`, "", `By entry ${stored.by}`),
    tokenCount(stored.tokens),
  ];
  return fold(heading, async () => verbatim((await source.payload(stored.entry)).text), open);
}

/** @param {import("./types.js").Summary} summary @param {Journal} source @param {boolean} open */
function summaryCard(summary, source, open) {
  const { room, stage, request } = summary;
  const replaced = !summary.in_effect && (stage === "active" || stage === "folded");
  const heading = [
    h("strong", null, summary.form),
    h("span", { class: "clip grow dim" }, `entries ${summary.from}–${summary.through}`),
    summary.in_effect ? badge("in effect", "good") : replaced ? badge("replaced") : badge(stage, tone(stage)),
    tokenCount(summary.tokens),
  ];
  const stages = summary.stages.map((step, i) =>
    h("li", { class: "row" }, i > 0 && icon("chevron", "dim"), badge(step.stage, tone(step.stage), `Entry ${step.entry}`), h("span", { class: "dim" }, clock(step.time))),
  );
  const body = () => [
    h("ol", { class: "dbg-stages row wrap", "aria-label": "Stages" }, stages),
    summary.reason && h("p", { class: "notice bad" }, summary.reason),
    stage === "candidate" && h("p", { class: "dim" }, "It has passed the checks, and waits until room is needed."),
    facts([
      ["Request", room && `${figure(room.before)} → ${figure(room.after)} tokens`],
      ["Writing it took", summary.usage && traffic(summary.usage)],
      ["Direction", summary.direction],
    ]),
    summary.text && verbatim(summary.text, "dbg-block"),
    !!request && fold([h("span", null, "What the model was asked")], async () => wirePane((await source.request(request)).wire, `${source.session}-request-${request}.json`)),
  ];
  return fold(heading, body, open);
}

/**
 * @param {import("./types.js").Budget} budget @param {Journal} source @param {Map<string, boolean>} opened the user's choices, which outlast a refresh
 * @param {HTMLElement | undefined} compact the button for that, which only the present branch has
 */
export function budgetPane(budget, source, opened, compact) {
  const { parts, window, limit, used, summaries, stored } = budget;
  /** @param {string} key @param {boolean} byDefault @param {(open: boolean) => HTMLDetailsElement} make */
  const kept = (key, byDefault, make) => {
    const card = make(opened.get(key) ?? byDefault);
    card.firstElementChild?.addEventListener("click", () => opened.set(key, !card.open));
    return card;
  };
  /** @param {string} part @param {string} name @param {number} n */
  const line = (part, name, n) =>
    h("li", { class: "row" }, h("i", { "data-part": part }), h("span", { class: "grow" }, name), h("span", { class: "num" }, figure(n)), h("span", { class: "dbg-share num dim" }, percent(n, window)));
  /** @param {string} title @param {string} note @param {import("./parts.js").Child[]} children */
  const section = (title, note, ...children) => h("section", { class: "stack", "aria-label": title }, h("div", { class: "row wrap" }, h("h2", null, title), h("span", { class: "dim" }, note)), ...children);
  return [
    section(
      "Budget",
      `${compact ? "The next request takes" : "A request on this other branch would take"} about ${figure(used)} of ${figure(window)} tokens (${percent(used, window)}).`,
      meter(parts, window, limit),
      h("ul", { class: "dbg-legend" }, names.map(([part, name]) => line(part, name, parts[part])), line("free", "Free before a rewrite", Math.max(0, limit - used)), line("reply", "Kept for the reply", window - limit)),
      compact && h("div", { class: "row wrap" }, compact, h("span", { class: "dim" }, "Replaces old messages with a summary, as /compact does.")),
    ),
    section(
      "Summaries",
      summaries.length ? "Newest first. Each is checked as a candidate, and made active when room is needed." : "None has been needed.",
      paged(summaries.toReversed(), (summary) => kept(`summary ${summary.entry}`, summary === summaries.at(-1), (open) => summaryCard(summary, source, open)), 6),
    ),
    section(
      "Stored payloads",
      stored.length ? "These have left the context. The model can read each again by its reference." : "Nothing has left the context.",
      paged(stored.toReversed(), (item) => kept(item.reference, false, (open) => storedCard(item, source, open))),
    ),
  ];
}
