import { fill, h, icon, iconButton, reason, withCode } from "../lib/dom.js";
import { firstLine } from "../lib/format.js";
import { Menu } from "../lib/menu.js";
import { Attachments, attachmentsOf } from "./attachments.js";
import { History, keep, recall } from "./draft.js";
import { statusLine, switches } from "./status.js";

/** @import { Chat } from "../lib/chat.js" */
/** @typedef {Parameters<typeof attachmentsOf>[0]} Enclosed */
/** @import { State } from "../lib/chat.js" */

/** Where messages are written. */
export class Composer {
  field = h("textarea", { rows: 1, "aria-label": "Message", oninput: () => this.#changed(true), onkeydown: (event) => this.#key(event), onblur: () => this.#offer([]) });
  #menu = new Menu(this.field, "Completions");
  #problem = h("p", { class: "notice bad", role: "alert", hidden: true });
  #waiting = h("div", { class: "waiting" });
  #switches = switches((text) => (this.#settingUp && text === "/model" ? this.#toQuestion() : this.command(text)));
  #status = statusLine((text) => this.command(text));
  #stop = h("button", { class: "stop", title: "Stop (Esc)", onclick: () => this.stop() }, icon("stop"), "Stop");
  #later = h("button", { title: "Send when the task has ended (Alt+Enter)", onclick: () => this.#send(true) }, "Follow up");
  #now = h("button", { class: "primary square", "aria-label": "Send", title: "Send (Enter)", onclick: () => this.#send(false) }, icon("up"));
  #aside = "";
  #asks = 0;
  #sending = false;
  #chat;
  #draft;
  #files;
  #history;
  #sent;
  #toQuestion;

  /** @param {Chat} chat @param {string} draft names the place of its draft @param {() => void} sent @param {() => void} toQuestion */
  constructor(chat, draft, sent, toQuestion) {
    this.#chat = chat;
    this.#draft = draft;
    this.#sent = sent;
    this.#toQuestion = toQuestion;
    this.#files = new Attachments(draft);
    this.#history = new History(chat.state.dir);
    const picker = h("input", { type: "file", multiple: true, hidden: true });
    picker.onchange = () => this.attach([...(picker.files ?? [])]).then(() => (picker.value = ""));
    const tools = h("div", { class: "tools" }, iconButton("attach", "Attach files", () => picker.click()), this.#switches.element, this.#stop, this.#later, this.#now, picker);
    this.element = h("div", { class: "composer" }, this.#waiting, this.#problem, h("div", { class: "box" }, this.#menu.element, this.#files.element, this.field, tools), this.#status.element);
    this.field.addEventListener("paste", (event) => {
      const { files = [], types = [] } = event.clipboardData ?? {};
      // Office programs put a picture of the copied text beside it.
      if (files.length === 0 || (types.includes("text/plain") && types.includes("text/html"))) return;
      event.preventDefault();
      void this.attach([...files]);
    });
    this.field.value = recall(sessionStorage, `draft.${draft}`, "");
    this.show(chat.state, draft);
  }

  /** Whether the user is in the middle of a message. */
  get writing() {
    return document.activeElement === this.field && this.field.value !== "" && !this.#sending;
  }

  /** A chat that asks about its model before any message is busy, though nothing runs. */
  get #settingUp() {
    const { question, session, state } = this.#chat;
    return Boolean(question && (!state.model || (!session && question.form === "choose")));
  }

  /** @param {HTMLElement} area */
  acceptDrops(area) {
    area.ondragover = (event) => void area.classList.toggle("dropping", Boolean(event.dataTransfer?.types.includes("Files")));
    area.ondragleave = () => void area.classList.remove("dropping");
    area.ondrop = (event) => {
      area.classList.remove("dropping");
      void this.attach([...(event.dataTransfer?.files ?? [])]);
    };
  }

  /** @param {State} state @param {string} draft the name of its draft, which changes with the session */
  show(state, draft) {
    if (draft !== this.#draft) {
      keep(sessionStorage, `draft.${this.#draft}`, "");
      this.#files.move((this.#draft = draft));
    }
    this.#switches.show(state);
    this.#status.show(state);
    this.showControls();
    keep(sessionStorage, `waiting.${this.#chat.id}`, state.waiting ?? []);
    fill(this.#waiting, (state.waiting ?? []).map((text) => h("div", { class: "row" }, h("span", { class: "badge" }, "waiting"), h("span", { class: "clip dim" }, firstLine(text)))));
    this.#changed();
  }

  showControls() {
    const { busy, model, plan } = this.#chat.state;
    const working = busy && !this.#settingUp && this.#chat.question?.form !== "edit";
    this.#stop.hidden = !working;
    this.field.placeholder = working && model ? "Steer the task" : plan ? "Say what to change in the plan" : "Ask or give a task · / commands · @ files · ! shell";
  }

  /** Puts the messages that were waiting in a chat that is gone back in the draft. @param {string} id the chat's */
  reclaim(id) {
    const texts = recall(sessionStorage, `waiting.${id}`, /** @type {string[]} */ ([]));
    if (texts.length === 0) return;
    keep(sessionStorage, `waiting.${id}`, []);
    this.insert(texts.join("\n\n"));
    this.#tell("The chat was closed while a message was waiting in it. Its text is back in the draft.");
  }

  /** Takes a message back from the server. `reclaim` may have its text already. @param {string} text @param {Enclosed} enclosed */
  takeBack(text, enclosed) {
    this.insert(`\n\n${this.field.value}\n\n`.includes(`\n\n${text}\n\n`) ? "" : text, enclosed);
  }

  /** Adds to what is being written. @param {string} text @param {Enclosed} [enclosed] */
  insert(text, enclosed = {}) {
    this.#write([this.field.value, text].filter((part) => part.trim()).join(text.startsWith("@") ? " " : "\n\n"));
    this.#files.set([...this.#files.items, ...attachmentsOf(enclosed)]);
    this.field.focus();
  }

  /** Opens the list of commands. Any draft comes back after the command, or Escape. */
  palette() {
    if (!this.field.value.startsWith("/")) this.#aside ||= this.field.value;
    this.field.focus();
    this.#write("/", true);
  }

  /** @param {File[]} files */
  async attach(files) {
    this.#tell("");
    for (const file of files) await this.#files.add(file).catch((error) => this.#tell(error));
    this.field.focus();
  }

  /** Gives a command, and leaves the draft alone. @param {string} text */
  command(text) {
    this.#tell("");
    if (!this.field.value) this.field.focus();
    this.#chat.submit({ text }).then(this.#sent, (error) => this.#tell(error));
  }

  stop() {
    this.field.focus();
    this.#chat.stop().catch((error) => this.#tell(error));
  }

  /** The text leaves the field only once the server has it. @param {boolean} followUp */
  async #send(followUp) {
    const [text, files] = [this.field.value, this.#files.items];
    if (this.#sending || (!text.trim() && files.length === 0)) return;
    this.#sending = true;
    this.#tell("");
    this.#offer([]);
    this.field.focus();
    try {
      await this.#chat.submit({ text, files: files.length > 0 ? files.map(({ name, data }) => ({ name, data })) : undefined, follow_up: followUp || undefined });
      this.#history.add(text);
      if (this.field.value.startsWith(text)) this.#restore(this.field.value.slice(text.length).trimStart());
      this.#files.set(this.#files.items.filter((file) => !files.includes(file)));
      this.#sent();
    } catch (error) {
      this.#tell(error);
    }
    this.#sending = false;
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    if (event.isComposing || this.#menu.key(event)) return;
    const { value, selectionStart, selectionEnd } = this.field;
    const atEdge = event.key === "ArrowUp" ? selectionEnd === 0 || !value.includes("\n") && value.length < 60 : selectionStart === value.length;
    if (event.key === "Enter" && !event.shiftKey) {
      void this.#send(event.altKey);
    } else if (event.key === "Escape" && (this.#menu.open || this.#aside || this.#chat.state.busy)) {
      if (this.#aside) this.#restore(value.startsWith("/") ? "" : value);
      else if (!this.#menu.open && !event.repeat) this.stop();
      this.#offer([]);
    } else if ((event.key === "ArrowUp" || event.key === "ArrowDown") && atEdge && !event.shiftKey && !event.altKey) {
      const text = this.#history.move(event.key === "ArrowUp" ? 1 : -1, value);
      if (text === null) return;
      this.#write(text);
    } else {
      return;
    }
    event.preventDefault();
  }

  /** @param {string} text */
  #write(text, complete = false) {
    this.field.value = text;
    this.#changed(complete);
  }

  /** Brings back the draft that the palette set aside. @param {string} more */
  #restore(more) {
    const text = this.#aside + more;
    this.#aside = "";
    this.#write(text);
  }

  #changed(typed = false) {
    keep(sessionStorage, `draft.${this.#draft}`, this.#aside || this.field.value);
    this.#later.hidden = !this.#chat.state.busy || !this.#chat.state.model || !this.field.value.trim();
    if (typed) void this.#complete();
  }

  async #complete() {
    const before = this.field.value.slice(0, this.field.selectionStart);
    if (!/^\/[^\n]*$|@[^\s]*$/.test(before.slice(-500))) return this.#offer([]);
    const ask = ++this.#asks;
    const found = await this.#chat.complete(before).catch(() => []);
    if (ask !== this.#asks) return;
    const items = found.map(({ start, text, label, detail }, at) => {
      const head = before.slice(0, start);
      /** @param {string} how */
      const pick = (how) => {
        // The list may be that of fewer letters than are typed by now.
        const now = this.field.value.slice(0, this.field.selectionStart);
        if (how === "Enter" && before.startsWith("/") && now !== before) return void this.#send(false);
        // Enter has nothing to add to a whole mention, unless the user has moved to another.
        const typed = (at === 0 ? found : [{ text }]).some(({ text }) => /^@.* $/.test(text) && now.startsWith(text.trim(), start));
        if (how === "Enter" && typed) return void this.#send(false);
        const whole = (head + text).trim() === before.trim();
        this.field.setRangeText(text, head.length, this.field.selectionStart, "end");
        this.#offer([]);
        const runs = this.field.value.startsWith("/") && !text.startsWith("@") && how !== "Tab" && (whole || !text.endsWith(" "));
        this.#changed(!runs);
        if (runs) void this.#send(false);
      };
      return { label, detail, pick };
    });
    // After a command's name and a space, Enter gives the command alone.
    this.#offer(items, before.endsWith(" ") ? -1 : 0);
  }

  /** @param {import("../lib/menu.js").Item[]} items */
  #offer(items, at = 0) {
    this.#asks++;
    this.#menu.show(items, at);
  }

  /** @param {unknown} problem */
  #tell(problem) {
    fill(this.#problem, withCode(reason(problem))).hidden = problem === "";
  }
}
