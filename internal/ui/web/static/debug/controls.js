// Step, Run, Pause and Stop, and where the task stands.
import { post } from "../lib/api.js";
import { fill, h, icon, reason } from "../lib/dom.js";
import { questionForm } from "../work/question.js";

/** @typedef {import("../lib/types.js").ChatEvent} ChatEvent */

/** @param {import("../lib/view.js").Context} context @param {() => void} moved hears that the user has set the task going */
export function controls(context, moved) {
  const draftKey = `lode.step.${context.chat}`;
  let unfinished = false;
  let activity = "";

  const problem = h("p", { class: "notice bad", role: "alert", hidden: true });
  const remark = h("p", { class: "dim", role: "status", hidden: true });
  /** @param {unknown} error */
  const complain = (error) => Object.assign(problem, { textContent: reason(error), hidden: false });
  /** @param {string} route @param {object} body */
  const ask = (route, body) => post(`/chats/${context.chat}/${route}`, body);
  /** Resolves to whether the server took it. @param {string} route */
  async function command(route, body = {}) {
    problem.hidden = remark.hidden = true;
    try {
      await ask(route, body);
      moved();
      return true;
    } catch (error) {
      complain(error);
      return false;
    }
  }

  /** A button that keeps the focus while it is off, so that Enter can step again and again. @param {string} name @param {string} route @param {string} title */
  function button(name, route, title) {
    /** @type {HTMLButtonElement} */
    const element = h("button", { type: "button", title, "data-action": name.toLowerCase(), onclick: () => element.ariaDisabled === "true" || command(route) }, name);
    return element;
  }
  const step = button("Step", "step", "One request and its tools");
  const run = button("Run", "run", "Go on to the end");
  const pause = button("Pause", "step", "Hold before the next request");
  const stop = button("Stop", "stop", "End the task");
  const status = h("span", { class: "dbg-status row grow", role: "status" });

  const text = h("textarea", { class: "grow", rows: 1, placeholder: "A new message to step through", "aria-label": "A new message to step through" });
  text.value = sessionStorage.getItem(draftKey) ?? "";
  text.addEventListener("input", () => sessionStorage.setItem(draftKey, text.value));
  text.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    starter.requestSubmit();
  });
  /** @param {SubmitEvent} event */
  async function start(event) {
    event.preventDefault();
    const words = text.value;
    if (!words.trim()) return;
    // The first message makes a session, and so mounts the view anew, which may be before the answer comes.
    sessionStorage.removeItem(draftKey);
    text.value = "";
    step.focus();
    if (await command("step", { text: words, hold: true })) return;
    sessionStorage.setItem(draftKey, (text.value = words));
    text.focus();
  }
  const starter = h("form", { class: "dbg-start row", onsubmit: start }, text, h("button", { "data-action": "start" }, "Start stepping"));

  const question = h("div", { class: "dbg-question", hidden: true });
  /** @type {number | undefined} */
  let posed;
  function pose() {
    const asked = context.question;
    if (asked?.id === posed) return;
    posed = asked?.id;
    const answering = question.contains(document.activeElement);
    question.hidden = !asked;
    const form = asked && questionForm(asked, (answer) => ask("answer", { id: asked.id, ...answer }), () => question.querySelector("input")?.focus());
    fill(question, form);
    const focused = document.activeElement;
    if (!asked && answering) step.focus();
    else if (form && (focused === document.body || buttons.contains(focused))) /** @type {HTMLElement} */ (form.querySelector("[data-first]") ?? form).focus();
  }

  /** @returns {[state: string, words: string]} */
  function standing() {
    const { busy, held, stepping } = context.state;
    if (!question.hidden) return ["asking", "Waiting for your answer"];
    if (held) return ["held", "Held before the next request"];
    if (busy) return ["busy", `${stepping ? "Stepping" : "Running"}${activity && `: ${activity}`}`];
    return unfinished ? ["unfinished", "The last task is unfinished"] : ["idle", "No task is running"];
  }

  function draw() {
    const { busy, held = false, stepping = false } = context.state;
    const ready = held || (!busy && unfinished);
    step.ariaDisabled = String(!ready);
    step.classList.toggle("primary", ready);
    run.ariaDisabled = String(!ready && !stepping);
    pause.ariaDisabled = String(!busy || held || stepping);
    stop.ariaDisabled = String(!busy && !held);
    starter.hidden = busy || held;
    const [state, words] = standing();
    if (status.textContent === words) return;
    status.dataset.state = state;
    fill(status, state === "busy" ? h("span", { class: "spinner" }) : icon("circle"), h("span", { class: "clip" }, words));
  }

  const buttons = h("div", { class: "dbg-buttons row", role: "group", "aria-label": "Task" }, step, run, pause, stop);
  pose();
  draw();
  return {
    bar: [status, buttons],
    dock: h("div", { class: "dbg-dock stack" }, problem, remark, question, starter),
    ask,
    focus: () => (/** @type {HTMLElement | null} */ (question.querySelector("[data-first]") ?? question.firstElementChild) ?? (context.state.busy ? step : text)).focus(),
    command,
    /** @param {boolean} is whether the present branch ends in a task that could go on */
    setUnfinished(is) {
      unfinished = is;
      draw();
    },
    /** @param {ChatEvent} event */
    hear(event) {
      if (event.type === "question" || event.type === "settled") pose();
      // What is typed into a question outlasts a new connection, which sends it again if it still stands.
      if (event.type === "hello") setTimeout(() => (pose(), draw()), 500);
      if (event.type === "output" && event.failed) complain(event.text ?? event.title);
      else if (event.type === "output") Object.assign(remark, { textContent: event.title ?? event.text, hidden: !event.title && !event.text });
      if (event.type === "done" && event.reason && event.status !== "interrupted") complain(event.reason);
      if (event.type === "start" || event.type === "reset") remark.hidden = true;
      activity = activityOf(event) ?? activity;
      draw();
    },
  };
}

/** @param {ChatEvent} event */
function activityOf(event) {
  switch (event.type) {
    case "retrieval_start":
      return "retrieving code";
    case "request_start":
      return "waiting for the model";
    case "text":
    case "reasoning":
      return "the model is replying";
    case "tool_call":
      return `${event.name} ${event.subject ?? ""}`.slice(0, 200);
    case "test_start":
    case "test_progress":
      return event.command;
    case "tool_result":
    case "done":
      return "";
  }
}
