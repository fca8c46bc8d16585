// A plan's card, and the strip above the composer that follows the open plan.

import { get } from "../lib/api.js";
import { fill, h, icon, withCode } from "../lib/dom.js";
import { firstLine } from "../lib/format.js";
import { Step, markup, spinner, visible } from "./step.js";

/** @import { ChatEvent, Milestone, Plan } from "../lib/types.js" */
/** @import { State } from "../lib/chat.js" */

/** @type {Record<string, string>} */
const tones = { ready: "accent", running: "accent", waiting: "warn", unverified: "warn", stopped: "bad", done: "good" };

/** @param {string} state */
function mark(state) {
  if (state === "done" || state === "unverified") return icon("check", tones[state]);
  return state === "stopped" ? icon("close", "bad") : icon(state === "running" ? "chevron" : "circle", tones[state] ?? "dim");
}

/** @param {string} state */
const badge = (state) => h("span", { class: `badge ${tones[state] ?? ""}` }, state);

/** @param {Plan} plan */
const titleOf = (plan) => plan.document?.title ?? firstLine(plan.task);

/** @param {Plan} plan @returns {{title: string, state: string, check?: string, reason?: string}[]} */
function milestones(plan) {
  if (plan.run && plan.run.revision === plan.revision) return plan.run.milestones;
  return (plan.document?.milestones ?? []).map((milestone) => ({ ...milestone, state: "pending" }));
}

/** @param {Plan} plan */
export function planCard(plan) {
  const { document: text, revision = 0 } = plan;
  const open = plan.state === "waiting" ? (plan.questions ?? []).filter((question) => !question.answer) : [];
  const rows = milestones(plan).map(({ title, state, check, reason }) =>
    h("li", null, mark(state), h("span", { class: "grow" }, title, h("span", { class: "unseen" }, ` (${state})`), h("p", { class: "check dim mono" }, check ? visible(check) : "no check"), reason && h("p", { class: "dim" }, reason))),
  );
  return h(
    "section",
    { class: "plan card" },
    h("header", null, h("span", { class: "dim" }, "Plan"), h("h3", { class: "grow" }, titleOf(plan)), revision > 1 && h("span", { class: "dim" }, `revision ${revision}`), badge(plan.state)),
    h(
      "div",
      { class: "body stack" },
      open.map(({ question }) => h("p", null, withCode(question))),
      text && [h("p", null, withCode(text.goal)), h("ol", null, rows), new Step().title(icon("file"), "Read the whole plan", "").holds(() => markup(plan.html)).element],
    ),
  );
}

/** @param {Milestone} event */
export function milestoneLine(event) {
  const heading = [h("span", { class: "dim" }, `Milestone ${event.number}/${event.of}`), " ", h("strong", null, event.title), " ", event.state !== "running" && badge(event.state)];
  return h("div", { class: "milestone" }, mark(event.state), h("div", { class: "grow" }, heading, event.reason && h("p", { class: "dim" }, event.reason)));
}

export class PlanBar {
  element = h("div", { class: "plan-bar row", role: "group", "aria-label": "The open plan", hidden: true });
  /** @type {Plan | null} */
  #plan = null;
  /** @type {Milestone | null} */
  #milestone = null;
  /** @type {State | null} */
  #state = null;
  #shown = "";
  #command;

  /** @param {(text: string) => void} command */
  constructor(command) {
    this.#command = command;
  }

  /** @param {ChatEvent} event @param {State} state */
  take(event, state) {
    if (event.type === "plan") [this.#plan, this.#milestone] = [event, null];
    else if (event.type === "milestone") this.#milestone = event;
    else if (event.type !== "state") return;
    else if (state.plan && !state.busy) void this.#reread(state);
    this.#draw((this.#state = state));
  }

  /** An edit, or a plan from an earlier run, comes with no event. @param {State} state */
  async #reread(state) {
    const plan = await get(`/plans/${state.plan}`, { dir: state.dir }).catch(() => null);
    if (!plan || state !== this.#state) return;
    this.#plan = plan;
    this.#draw(state);
  }

  /** @param {State} state */
  #draw(state) {
    const id = state.plan;
    const plan = this.#plan?.id === id ? this.#plan : null;
    const now = state.busy && this.#milestone?.plan === id ? this.#milestone : null;
    const shown = JSON.stringify([id, state.busy, plan?.state, plan?.revision, now]);
    if (shown === this.#shown) return; // or a button would lose the focus
    this.#shown = shown;
    this.element.hidden = !id;

    /** @param {string} label @param {string} text */
    const button = (label, text, kind = "quiet") => h("button", { class: kind, onclick: () => this.#command(text) }, label);
    const drafted = !plan || plan.state === "ready" || plan.state === "stopped";
    const finished = now ? now.number - (now.state === "done" || now.state === "unverified" ? 0 : 1) : 0;
    fill(
      this.element,
      state.busy && spinner(),
      h("strong", null, now ? `Milestone ${now.number}/${now.of}` : "Plan"),
      h("span", { class: "grow clip dim" }, now?.title ?? (plan && titleOf(plan))),
      now && h("progress", { max: now.of, value: finished, "aria-label": "Milestones finished" }),
      !state.busy && drafted && [button("Read", "/plan"), button("Edit", `/plans edit ${id}`)],
      !state.busy && button("Cancel", "/cancel-plan"),
      !state.busy && drafted && button(plan?.state === "stopped" ? "Go on" : "Approve and run", "/run", "primary"),
    );
  }
}
