// One message of a request.
import { h } from "../lib/dom.js";
import { bytes, counted, firstLine } from "../lib/format.js";
import { badge, figure, fold, verbatim } from "./parts.js";

/** @typedef {import("./types.js").Message} Message */

/** @param {string} name */
export function role(name) {
  return h("span", { class: "dbg-role", "data-role": name }, name);
}

/** @param {{text: string, calls?: import("./types.js").Call[]}} message */
export function gist({ text, calls = [] }) {
  return (firstLine(text.slice(0, 400)) || calls.map((call) => `${call.name} ${call.arguments.slice(0, 200)}`).join(", ")).slice(0, 200);
}

/** @param {number} n */
export function tokenCount(n, title = "Estimated tokens") {
  return h("span", { class: "dbg-tokens num dim", title }, `~${figure(n)} tok`);
}

/** @param {string} label @param {string} text */
export function labelled(label, text, tone = "") {
  return h("div", { class: `dbg-labelled ${tone}` }, h("h3", null, label), verbatim(text));
}

/** @param {Message} message */
export function messageBody(message) {
  const notes = [
    `Entry ${message.entry}`,
    bytes(message.bytes),
    message.call_id && `answers ${message.call_id}`,
    message.images && counted(message.images, "image"),
    message.joined && "sent as one message with the one before",
    message.signed && "signed by the provider",
  ];
  return [
    message.reasoning && labelled("Reasoning", message.reasoning, "dim"),
    message.text && verbatim(message.text),
    ...(message.calls ?? []).map((call) => labelled(`Calls ${call.name} · ${call.id}`, call.arguments)),
    h("p", { class: "dbg-small dim" }, notes.filter(Boolean).join(" · ")),
  ];
}

/** @param {Message} message @param {boolean} open @param {string} [since] "same", "new", "rewritten" or "removed" */
export function messageCard(message, open, since = message.since) {
  const heading = [
    h("span", { class: "dbg-index num dim" }, message.index + 1),
    role(message.role),
    message.kind !== "reply" && h("span", { class: "dim" }, message.tool || message.kind),
    h("span", { class: "dbg-gist clip grow" }, gist(message)),
    message.edited && badge("edited", "accent"),
    message.snipped && badge("snipped"),
    since !== "same" && badge(since, { new: "good", removed: "bad" }[since] ?? "warn"),
    tokenCount(message.tokens),
  ];
  const card = fold(heading, () => [messageBody(message), message.was && labelled("In the round before", message.was, "was")], open);
  card.dataset.since = since;
  return card;
}
