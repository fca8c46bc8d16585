import { fill, h, icon, withCode } from "../lib/dom.js";
import { counted, firstLine, tokens } from "../lib/format.js";
import { linkPaths } from "../lib/paths.js";
import { closing, message, output } from "./blocks.js";
import { milestoneLine, planCard } from "./plan.js";
import { Speech, answer, thought } from "./reply.js";
import { Step, asShown, spinner } from "./step.js";
import { callCard, finishCall, finishTest, retrievedCard } from "./tools.js";

/** @import { ChatEvent, Nested, Question, Shell, Subagent, ToolCall } from "../lib/types.js" */
/** @import { OpenFile } from "./step.js" */

/** The most of a !command's output that is kept, in characters. */
const shellLimit = 256 << 10;

/** Turns events into the blocks of a conversation. A subagent's card holds a Feed of its own. */
export class Feed {
  element = h("div", { class: "feed" });
  #openFile;
  /** @type {Speech | null} */
  #speech = null;
  /** @type {Map<string, {call: ToolCall, step: Step, delegated?: boolean}>} */
  #calls = new Map();
  /** @type {Map<string, {step: Step, feed: Feed}>} */
  #subagents = new Map();
  /** @type {Step | null} */
  #test = null;
  /** @type {Step | null | undefined} */
  #asking;
  /** @type {{step: Step, command: string, text: string, body: HTMLElement} | null} */
  #shell = null;

  /** @param {OpenFile} openFile */
  constructor(openFile) {
    this.#openFile = openFile;
  }

  /** @param {ChatEvent} event @returns {void} */
  take(event) {
    switch (event.type) {
      case "streaming":
        if (event.first || !this.#speech) {
          this.forgetLive();
          this.#add((this.#speech = new Speech(event.kind)).element);
        }
        return this.#speech?.add(event);
      case "reasoning":
      case "text":
        this.forgetLive();
        return this.#add(event.type === "text" ? linkPaths(answer(event.html), this.#openFile) : thought(event.text));
      case "discarded":
        this.forgetLive();
        return this.#remark(event.remarks);
      case "subagent":
        return this.#subagent(event);
      case "nested":
        return this.#nested(event);
      case "entered":
        return this.#add(h("div", { class: "entered mono" }, event.text));
      case "output":
        return this.#add(output(event, this.#openFile));
      case "shell":
        return this.#runShell(event);
      case "user":
        return this.#add(message(event));
      case "steered":
        return this.#add(message(event, "joins the task"));
      case "retrieved":
        return event.tokens > 0 ? this.#add(retrievedCard(event, this.#openFile).element) : undefined;
      case "tool_call": {
        const step = callCard(event);
        this.#calls.set(event.id, { call: event, step });
        return this.#add(step.element);
      }
      case "tool_result": {
        const open = this.#calls.get(event.id);
        if (open && !open.delegated) finishCall(open.step, open.call, event, this.#openFile);
        return void this.#calls.delete(event.id);
      }
      case "test_start":
        this.#test = new Step().title(spinner(), event.check ? "check" : "test", h("code", null, event.command));
        return this.#add(this.#test.element);
      case "test_progress":
        return void this.#test?.title(spinner(), "test", h("code", null, event.command), event.stage);
      case "test_result": {
        const step = this.#test ?? new Step();
        if (!this.#test) this.#add(step.element);
        this.#test = null;
        return finishTest(step, event);
      }
      case "milestone":
        return this.#add(milestoneLine(event));
      case "plan":
        return this.#add(planCard(event));
      case "done":
        this.settle();
        return this.#add(closing(event, this.#openFile));
      default:
        if ("remarks" in event) this.#remark(event.remarks);
    }
  }

  /** @param {string[]} texts */
  #remark(texts = []) {
    for (const text of texts) this.#add(h("p", { class: "remark" }, withCode(text)));
  }

  /** Whether something is shown as running. */
  get working() {
    return Boolean(this.#speech || this.#test || this.#shell || this.#calls.size);
  }

  /** Shows the step that needs an answer as waiting, and no other. @param {Question | null} question */
  waitFor(question) {
    this.#asking?.waits(false);
    const approval = question?.approval;
    const feed = approval?.subagent ? this.#subagents.get(approval.subagent)?.feed : this;
    this.#asking = approval && feed && (approval.call_id ? feed.#calls.get(approval.call_id)?.step : feed.#test);
    if (question && !approval) this.#asking = [...this.#calls.values()].find(({ call }) => call.name === "ask_user")?.step;
    this.#asking?.waits(true);
  }

  /** Drops the pieces of a reply, which will come again or whole. */
  forgetLive() {
    this.#speech?.element.remove();
    this.#speech = null;
  }

  /** Ends what is still shown as running, when nothing more will come of it. */
  settle() {
    this.forgetLive();
    for (const { call, step, delegated } of this.#calls.values()) {
      if (!delegated) finishCall(step, call, { type: "tool_result", id: call.id, name: call.name, status: "interrupted", text: "" }, this.#openFile);
    }
    this.#calls.clear();
    this.#test?.element.remove();
    this.#test = null;
  }

  /** @param {HTMLElement} element */
  #add(element) {
    this.element.append(element);
  }

  /** @param {Subagent} event */
  #subagent(event) {
    let card = this.#subagents.get(event.id);
    if (!card) {
      const feed = new Feed(this.#openFile);
      const step = new Step().holds(() => [h("p", { class: "words dim" }, event.task), feed.element]);
      this.#subagents.set(event.id, (card = { step, feed }));
      const parent = this.#calls.get(event.call_id);
      if (parent && !parent.delegated) parent.step.element.replaceWith(step.element);
      else this.#add(step.element);
      if (parent) parent.delegated = true;
    }
    const ended = event.state === "ended";
    const mark = !ended ? spinner() : event.status === "completed" ? icon("branch", "good") : icon("declined", "warn");
    const spent = `${counted(event.calls, "call")} · ${tokens(event.usage.input_tokens + event.usage.output_tokens)} tokens`;
    const doing = ended ? event.reason : event.activity;
    card.step.title(mark, `${event.kind} ${event.id}`, [firstLine(event.task), doing && ` · ${doing}`], event.state === "queued" ? "queued" : spent);
  }

  /** @param {Nested} nested */
  #nested({ subagent, event }) {
    const feed = this.#subagents.get(subagent)?.feed;
    if (event.type !== "done") return feed?.take(event);
    feed?.settle();
    if (event.answer) feed?.element.append(h("p", { class: "words" }, event.answer));
  }

  /** @param {Shell} event */
  #runShell(event) {
    if (event.command || !this.#shell) {
      const body = h("pre", { class: "plain", tabindex: 0 });
      const command = event.command ?? "";
      this.#shell = { command, body, text: "", step: new Step().title(spinner(), "shell", h("code", null, command)).holds(() => body, true) };
      this.#add(this.#shell.step.element);
    }
    const run = this.#shell;
    run.text += event.output ?? "";
    if (run.text.length > shellLimit) run.text = "[earlier output is left out]\n" + run.text.slice(-shellLimit / 2);
    fill(run.body, asShown(run.text));
    requestAnimationFrame(() => (run.body.scrollTop = run.body.scrollHeight));
    if (!event.ending) return;
    run.step.title(icon("terminal", event.failed ? "bad" : ""), "shell", h("code", null, run.command), h("span", { class: event.failed ? "bad" : null }, event.ending));
    this.#shell = null;
  }
}
