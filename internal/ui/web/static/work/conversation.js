import { fill, h, stylesheet, toast, withCode } from "../lib/dom.js";
import { baseName } from "../lib/format.js";
import { Composer } from "./composer.js";
import { Feed } from "./feed.js";
import { PlanBar } from "./plan.js";
import { questionForm } from "./question.js";
import { Scroller } from "./scroller.js";
import { spinner } from "./step.js";

/** @import { Chat } from "../lib/chat.js" */
/** @import { ChatEvent, ClientRequest, Page, Question } from "../lib/types.js" */
/**
 * @typedef {object} Options
 * @property {import("./step.js").OpenFile} openFile
 * @property {() => void} [showKeys]
 * @property {string} [name] sets apart the label and the draft of a second conversation
 * @property {import("../lib/dom.js").Child} [welcome] what to show while it is empty
 */

const links = {
  lost: "The connection to lode was lost. Reconnecting… If `lode web` is still running, its task goes on and nothing is missed.",
  gone: "The server is gone. Start `lode web` again, and open the address that it prints. What was sent is saved.",
  parked: "Updates are paused, as several other pages are open. Click here to go on.",
  closed: "This conversation was closed in the server.",
};

/** A chat's feed, questions and composer. It follows the chat until it is disposed of, and fills a flex column. */
export class Conversation {
  /** Loads its stylesheet; wait for that before showing one. */
  static styled() {
    return stylesheet(new URL("work.css", import.meta.url));
  }

  #earlier = h("button", { class: "earlier", hidden: true, onclick: () => this.#loadEarlier() }, "Show earlier messages");
  #trimmed = h("p", { class: "earlier dim", hidden: true }, "Earlier messages are left out here; /export has all.");
  #pages = h("div");
  #activity = h("div", { class: "activity row", role: "status" });
  #link = h("p", { class: "notice link-state", role: "status", hidden: true });
  #plan = new PlanBar((text) => this.composer.command(text));
  /** @type {{id: number, element: HTMLElement} | null} */
  #question = null;
  /** The question that a new connection has yet to confirm. */
  #doubt = 0;
  #before = 0;
  #doing = "";
  #chat;
  #options;
  #feed;
  #welcome;
  #scroller;
  #unsubscribe;

  /** @param {Chat} chat @param {Options} options */
  constructor(chat, options) {
    this.#chat = chat;
    this.#options = options;
    this.#feed = new Feed(options.openFile);
    this.#welcome = h("div", { class: "welcome", hidden: true }, options.welcome ?? welcome(chat.state.dir));
    const label = options.name ?? "Conversation";
    this.#scroller = new Scroller(h("div", { class: "column" }, this.#trimmed, this.#earlier, this.#welcome, this.#pages, this.#activity), label);
    this.composer = new Composer(chat, this.#draftName(), () => this.#scroller.toEnd(), () => this.focus());
    this.element = h("section", { class: "conversation", "aria-label": label }, this.#scroller.element, h("div", { class: "column dock" }, this.#link, this.#plan.element, this.composer.element));
    this.composer.acceptDrops(this.element);
    this.#unsubscribe = chat.subscribe((event) => this.#take(event));
    void chat.follow();
  }

  /** Goes to the open question, or else the composer. */
  focus() {
    const form = this.#question?.element;
    (/** @type {HTMLElement | undefined} */ (form?.querySelector("[data-first]") ?? form) ?? this.composer.field).focus();
  }

  /** Says how the connection stands. @param {keyof typeof links} status */
  showLink(status) {
    if (this.#link.hidden || this.#link.dataset.status !== status) fill(this.#link, withCode(links[status])).hidden = false;
    this.#link.dataset.status = status;
  }

  dispose() {
    this.#unsubscribe();
    this.#chat.leave();
    this.#scroller.dispose();
    this.element.remove();
  }

  #draftName() {
    return `${this.#options.name ?? ""}.${this.#chat.session || this.#chat.state.dir}`;
  }

  /** @param {ChatEvent} event */
  #take(event) {
    switch (event.type) {
      case "link":
        if (event.status === "closed") this.#end();
        return this.showLink(event.status);
      case "hello":
        this.#link.hidden = true;
        this.#feed.forgetLive();
        // What is typed into a question outlasts a reconnection, if the question still stands.
        this.#doubt = setTimeout(() => this.#ask(null), 500);
        return;
      case "reset":
        this.#ask(null);
        fill(this.#pages, (this.#feed = this.#read(event)).element);
        for (const past of event.events) this.#plan.take(past, this.#chat.state);
        this.#scroller.toEnd();
        break;
      case "question":
        this.#ask(event);
        break;
      case "settled":
        this.#ask(null);
        break;
      case "client_request":
        return this.#obey(event);
      case "state":
        this.composer.show(event, this.#draftName());
        if (!event.busy) this.#feed.settle();
        break;
      default:
        this.#feed.take(event);
    }
    this.#plan.take(event, this.#chat.state);
    this.#welcome.hidden = this.#before > 0 || this.#feed.element.querySelector(":scope > :not(.remark)") !== null;
    this.#showActivity(event);
  }

  /** A chat that is closed sends no last state, but nothing runs, asks or waits in it. */
  #end() {
    this.composer.reclaim(this.#chat.id);
    this.#chat.question = undefined;
    this.#ask(null);
    this.#chat.state = { ...this.#chat.state, busy: false, waiting: [] };
    this.#take({ ...this.#chat.state, type: "state" });
  }

  /** @param {ChatEvent} event */
  #showActivity({ type }) {
    const { busy, held, indexing } = this.#chat.state;
    if (type !== "state" && type !== "notice") this.#doing = type === "retrieval_start" ? "Retrieving" : type === "request_start" ? "Waiting for the model" : "";
    const words = !busy || this.#question || this.#feed.working ? "" : held ? "Held before the next request: Debug steps on" : indexing || this.#doing || "Working";
    if (words !== this.#activity.textContent) fill(this.#activity, words && [!held && spinner(), words]);
  }

  /** @param {Page} page */
  #read({ events, earlier, trimmed }) {
    const feed = new Feed(this.#options.openFile);
    for (const event of events) feed.take(event);
    this.#before = earlier;
    this.#earlier.hidden = !earlier;
    this.#trimmed.hidden = earlier > 0 || !trimmed;
    return feed;
  }

  async #loadEarlier() {
    const before = this.#before;
    const page = await this.#chat.history(before).catch(toast);
    if (!page || before !== this.#before) return;
    this.#scroller.keeping(() => {
      const feed = this.#read(page);
      feed.settle();
      this.#pages.prepend(feed.element);
    });
    if (this.#earlier.hidden) this.#scroller.view.focus();
  }

  /** The focus goes to a question only if the user is not writing somewhere. @param {Question | null} question */
  #ask(question) {
    clearTimeout(this.#doubt);
    this.#feed.waitFor(question);
    if (question?.id === this.#question?.id) return;
    this.composer.showControls();
    const active = document.activeElement;
    const held = this.#question?.element.contains(active);
    this.#question?.element.remove();
    this.#question = question && { id: question.id, element: questionForm(question, (answer) => this.#chat.answer(question.id, answer), () => this.composer.field.focus()) };
    if (this.#question) this.composer.element.before(this.#question.element);
    if (held || (question && (active === document.body || (this.composer.element.contains(active) && !this.composer.writing)))) this.focus();
  }

  /** @param {ClientRequest} request */
  #obey({ action, text = "", images, files }) {
    if (action === "draft") this.composer.takeBack(text, { images, files });
    else if (action === "copy") navigator.clipboard.writeText(text).then(() => toast("Copied."), toast);
    else if (action === "hotkeys") this.#options.showKeys?.();
    else toast("Close this tab to leave. Ctrl+C in its terminal stops the server.");
  }
}

/** @param {string} dir */
function welcome(dir) {
  const hints = [["/", "commands"], ["@", "files and symbols"], ["!", "shell"], ["/plan", "plan first"]];
  return [
    h("h2", null, baseName(dir)),
    h("p", { class: "dim mono words" }, dir),
    h("p", null, "Ask about the code, or describe a change. lode finds the code that matters first."),
    h("div", { class: "row wrap dim" }, hints.map(([key, about]) => h("span", null, h("kbd", null, key), " ", about))),
  ];
}
