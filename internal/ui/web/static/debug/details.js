// What the chosen row of the trace stands for.
import { fill, h, icon } from "../lib/dom.js";
import { cost, counted, duration, traffic } from "../lib/format.js";
import { showEditor } from "./editor.js";
import { journal } from "./journal.js";
import { labelled } from "./message.js";
import { badge, clock, copy, facts, failure, figure, verbatim } from "./parts.js";
import { showRound } from "./round.js";
import { tone } from "./rows.js";

/** @typedef {import("./rows.js").Row} Row */
/** @typedef {{tab?: string, edit?: string}} Choices */

/** @param {Row} row @param {import("./types.js").Payload | undefined} payload */
function summary(row, payload) {
  const { started, ms, usage } = row.span;
  const inside = row.type === "session" ? "turn" : "round";
  const count = row.children.filter((child) => child.type === inside && child.entry).length;
  const head = h(
    "header",
    { class: "dbg-head row wrap" },
    h("h2", null, row.name),
    row.status && badge(row.status.replaceAll("_", " "), tone(row.status)),
    h("span", { class: "clip grow dim" }, row.title),
    payload?.text && h("button", { type: "button", onclick: () => copy(payload.text) }, icon("copy"), "Copy"),
  );
  const panel = h(
    "div",
    { class: "dbg-panel stack", tabindex: 0, role: "region", "aria-label": row.name },
    row.event?.problem && failure(row.event.problem),
    facts([
      ["Session", row.event?.subagent?.session ?? (row.type === "session" && row.session)],
      ["Entry", row.entry],
      ["Holds", count && counted(count, inside)],
      ["Began", `${new Date(started).toLocaleDateString("en", { dateStyle: "medium" })}, ${clock(started)}`],
      ["Took", ms && duration(ms)],
      ["Tokens", usage && `${traffic(usage)}, ${figure(usage.cached_tokens)} cached`],
      ["Cost", usage && cost(usage)],
      ["Adds to requests", row.event?.tokens && `about ${counted(row.event.tokens, "token")}`],
    ]),
    payload?.reasoning && labelled("Reasoning", payload.reasoning, "dim"),
    payload?.text && verbatim(payload.text, "dbg-block"),
  );
  return [head, panel];
}

/**
 * @param {import("../lib/view.js").Context} context
 * @param {{choices: () => Choices, choose: (choices: Choices) => void, send: (body: object) => Promise<void>}} view
 */
export function details(context, { choices, choose, send }) {
  const element = h("div", { class: "dbg-details" });
  let asked = 0;

  /** @param {Row} row @param {import("./types.js").Round} round @param {import("./journal.js").Journal} source @param {import("./types.js").Request} request */
  function drawRound(row, round, source, request) {
    const editable = row.session === context.session;
    /** @param {string | undefined} edit */
    const turnTo = (edit) => {
      choose({ edit });
      drawRound(row, round, source, request);
      if (!edit) /** @type {HTMLElement | null} */ (element.querySelector('[data-action="edit"]'))?.focus();
    };
    if (editable && choices().edit) {
      const title = row.entry ? `round ${round.number}` : "the next request";
      return showEditor(element, { session: row.session, title, request, send, close: () => turnTo(undefined) });
    }
    const shown = { request, round, source, openFile: context.openFile, edit: editable ? () => turnTo("1") : undefined };
    showRound(element, shown, choices().tab ?? "", (tab) => choose({ tab }));
  }

  /** @param {Row} row @param {import("./journal.js").Journal} source @returns {Promise<() => unknown>} what draws it */
  async function load(row, source) {
    const { round } = row;
    if (round) return source.request(row.entry).then((request) => () => drawRound(row, round, source, request));
    const payload = row.entry ? await source.payload(row.entry) : undefined;
    return () => fill(element, summary(row, payload));
  }

  return {
    element,
    /** @param {Row} row @param {number} at the branch, as for `journal` */
    async show(row, at) {
      const mine = ++asked;
      element.ariaBusy = "true";
      const draw = await load(row, journal(row.session, row.session === context.session ? at : 0)).catch((error) => () => fill(element, h("div", { class: "dbg-panel" }, failure(error))));
      if (mine !== asked) return;
      element.ariaBusy = "false";
      draw();
    },
    enter: () => /** @type {HTMLElement | null} */ (element.querySelector('[role="tab"][aria-selected="true"], textarea') ?? element.querySelector(".dbg-panel"))?.focus(),
  };
}
