// The user's own !commands, with their output as it comes.

import { get, post } from "../lib/api.js";
import { fill, h, icon, reason } from "../lib/dom.js";
import { asShown } from "../work/step.js";

/** @typedef {import("../lib/types.js").Shell & {seq?: number}} Step */

const maxRuns = 30;
const pastPages = 4; // of the chat's history, in which earlier commands are looked for

/** @param {string} chat @returns {Promise<Step[]>} */
async function pastSteps(chat) {
  /** @type {Step[]} */
  let steps = [];
  for (let page = 0, before = ""; page < pastPages && before !== "0"; page++) {
    /** @type {import("../lib/types.js").Page} */
    const { events, earlier } = await get(`/chats/${chat}/history`, before ? { before } : undefined);
    [steps, before] = [[...events.filter((event) => event.type === "shell"), ...steps], String(earlier)];
  }
  return steps;
}

/** @type {import("./bench.js").Panel} */
export function shell(root, context, badge) {
  /** @type {{text: string, output: HTMLElement, ending: HTMLElement} | null} */
  let running = null;
  /** The steps that come while the past is on its way. @type {Step[] | null} */
  let early = [];
  /** @type {string[]} */
  const commands = [];
  let recalled = 0;
  let last = 0;
  let frame = 0;

  const empty = h("p", { class: "empty" }, "Run a command in the project's folder. It is your own, so it needs no approval and has no sandbox.");
  const runs = h("div", { class: "b-scroll b-runs", tabindex: 0, role: "region", "aria-label": "Output" }, empty);
  const line = h("input", { class: "grow mono", name: "command", "aria-label": "Command", placeholder: "git status", autocomplete: "off", autocapitalize: "off", spellcheck: "false", onkeydown });
  const run = h("button", null, "Run");
  const stop = h("button", { type: "button", class: "danger", title: "Stop (Esc)", hidden: true, onclick: halt }, icon("stop"), "Stop");
  const shared = h("input", { type: "checkbox", checked: true });
  const problem = h("p", { class: "notice bad", role: "alert", hidden: true });
  fill(root, runs, h("form", { class: "b-command stack", onsubmit }, problem,
    h("div", { class: "row" }, h("span", { class: "mono dim", "aria-hidden": true }, "$"), line, run, stop),
    h("label", { class: "row dim" }, shared, "Give the output to the model with my next message")));

  /** @param {unknown} error */
  const tell = (error) => void (fill(problem, reason(error)).hidden = !error);

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    const typed = line.value;
    const [, marks, command] = /^\s*(!{0,2})(.*)$/.exec(typed) ?? [];
    if (!command.trim()) return;
    tell("");
    await post(`/chats/${context.chat}/input`, { text: (shared.checked && marks !== "!!" ? "! " : "!! ") + command }).then(() => line.value === typed && (line.value = ""), tell);
  }

  function halt() {
    line.focus();
    post(`/chats/${context.chat}/stop`).catch(tell);
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (step) line.value = commands[(recalled = Math.max(0, Math.min(commands.length, recalled + step)))] ?? "";
    else if (event.key === "Escape" && running) halt();
    else return;
    event.preventDefault();
  }

  function paint() {
    cancelAnimationFrame(frame);
    const following = runs.scrollHeight - runs.scrollTop - runs.clientHeight < 40;
    if (running) running.output.textContent = asShown(running.text);
    if (following) runs.scrollTop = runs.scrollHeight;
  }

  /** @param {Step} step */
  function take(step) {
    if (step.seq && step.seq <= last) return;
    last = step.seq ?? last;
    if (step.command || !running) {
      running = { text: "", output: h("pre"), ending: h("span", { class: "spinner", role: "status" }) };
      empty.remove();
      runs.append(h("section", null, h("header", { class: "row" }, h("code", { class: "grow" }, `$ ${step.command ?? "…"}`), running.ending), running.output));
      if (runs.childElementCount > maxRuns) runs.firstElementChild?.remove();
      runs.scrollTop = runs.scrollHeight;
      if (step.command && step.command !== commands.at(-1)) commands.push(step.command);
      recalled = commands.length;
    }
    running.text += step.output ?? "";
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(paint);
    if (step.ending) {
      paint();
      fill(running.ending, step.ending).className = step.failed ? "badge bad" : "badge";
      running = null;
    }
    [run.hidden, stop.hidden] = [Boolean(running), !running];
    badge(running ? "running" : "");
  }

  context.subscribe((event) => {
    const steps = (event.type === "reset" ? event.events : [event]).filter((event) => event.type === "shell");
    if (early) early.push(...steps);
    else steps.forEach(take);
  });
  void pastSteps(context.chat).catch((error) => (tell(error), [])).then((past) => {
    [...past, ...(early ?? [])].forEach(take);
    early = null;
  });
  return { show: () => void (runs.scrollTop = runs.scrollHeight), focus: () => line.focus(), dispose: () => cancelAnimationFrame(frame) };
}
