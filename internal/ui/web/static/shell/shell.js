import { ApiError, get, post } from "../lib/api.js";
import { Chat } from "../lib/chat.js";
import { fill, h, iconButton, reason, toast, withCode } from "../lib/dom.js";
import { baseName } from "../lib/format.js";
import { Conversation } from "../work/conversation.js";
import { reader } from "../work/reader.js";
import { fragment, readAddress } from "./address.js";
import { divider, themeButton } from "./frame.js";
import { chord, listen, showKeys } from "./keys.js";
import { chooseProject } from "./projects.js";
import { Sidebar } from "./sidebar.js";
import { Slot, views } from "./views.js";

/** @import { ChatEvent } from "../lib/types.js" */
/** @import { Address } from "./address.js" */

const tabs = ["chat", "search", "usage", "debug"];
const retryMs = 3000;
const narrow = matchMedia("(width < 900px)");

/** Keeps the page as its address says: one chat, one view, and perhaps the workbench. */
export class Shell {
  #address = readAddress();
  /** @type {{chat: Chat, conversation: Conversation} | null} */
  #open = null;
  #moves = 0;
  #talk = h("div", { class: "talk" });
  #view = new Slot(h("div", { class: "slot" }));
  #bench = new Slot(h("aside", { class: "slot beside", "aria-label": "Workbench" }));
  #flag = h("span");
  #tabs = tabs.map((name, at) => h("button", { "data-tab": name, title: chord(`Digit${at + 1}`), onclick: () => this.#go(name) }, views[name]?.label ?? ["Chat", this.#flag]));
  #benchButton = iconButton("right", `Workbench (${chord("KeyW")})`, () => this.#toggleBench());

  /** @type {import("./keys.js").Shortcut[]} */
  #shortcuts = [
    ...tabs.map((name, at) => ({ code: `Digit${at + 1}`, about: views[name]?.label ?? "Chat, and its open question", run: () => this.#go(name) })),
    { code: "KeyW", about: "Show or hide the workbench", run: () => this.#toggleBench() },
    { code: "KeyS", about: "Show or hide the sessions", run: () => this.#toggleSidebar() },
    { code: "KeyN", about: "New session", run: () => this.#openSession("") },
    { code: "KeyP", about: "Choose a project", run: () => this.#chooseProject() },
    { code: "KeyK", about: "Commands", run: () => (this.#go("chat"), this.#open?.conversation.composer.palette()) },
    { code: "KeyM", about: "Next permission mode", run: () => this.#open && post(`/chats/${this.#open.chat.id}/mode`).catch(toast) },
    { code: "Slash", about: "This list", run: () => showKeys(this.#shortcuts) },
  ];

  #sidebar = new Sidebar(
    {
      open: (session) => this.#openSession(session),
      chooseProject: () => this.#chooseProject(),
      archive: (session) => this.#vacate(session, () => post(`/sessions/${session}/archive`), session === this.#address.session ? "" : null),
      branch: (session, entry, files) =>
        this.#vacate(session, () => post(`/sessions/${session}/branch`, { entry, restore_files: files }), session).then((back) => back.draft && this.#insert(back.draft, back), toast),
    },
    [themeButton(), iconButton("keyboard", `Keyboard shortcuts (${chord("Slash")})`, () => showKeys(this.#shortcuts))],
  );

  element = h(
    "div",
    { class: "shell" },
    this.#sidebar.element,
    h("div", { class: "scrim", onclick: () => this.#toggleSidebar() }),
    h(
      "main",
      null,
      h("header", { class: "toolbar" }, iconButton("left", `Sessions (${chord("KeyS")})`, () => this.#toggleSidebar()), h("nav", { class: "tabs grow", "aria-label": "Views" }, this.#tabs), this.#benchButton),
      h("div", { class: "panes" }, this.#talk, this.#view.element, divider(this.#bench.element), this.#bench.element),
    ),
  );

  start() {
    listen(this.#shortcuts);
    const fit = () => this.element.classList.toggle("with-sidebar", !narrow.matches);
    narrow.addEventListener("change", fit);
    fit();
    window.addEventListener("popstate", () => {
      const [was, now] = [this.#address, (this.#address = readAddress())];
      if (now.project !== was.project || now.session !== was.session) return void this.#connect();
      for (const slot of [this.#view, this.#bench]) slot.clear();
      this.#draw();
    });
    return this.#connect();
  }

  /**
   * Opens the chat that the address names. Work in the one that is left goes on.
   * @param {Conversation} [closed] one that the server has closed, which stays in view for as long as the server is gone
   */
  async #connect(closed) {
    const move = ++this.#moves;
    const { project, session, chat: id } = this.#address;
    if (!closed) this.#leave();
    this.#draw();
    try {
      const fresh = () => Chat.open({ dir: project });
      const [chat] = await Promise.all([session ? Chat.open({ session }) : id ? Chat.join(id).catch(fresh) : fresh(), Conversation.styled()]);
      if (move !== this.#moves) return;
      this.#leave();
      const conversation = new Conversation(chat, { openFile: this.#navigation("chat").openFile, showKeys: () => showKeys(this.#shortcuts) });
      this.#open = { chat, conversation };
      chat.subscribe((event) => this.#open?.chat === chat && this.#take(event));
      fill(this.#talk, conversation.element);
      if (id !== chat.id) conversation.composer.reclaim(id);
      this.#draw();
      if (this.#address.view === "chat") conversation.focus();
    } catch (error) {
      if (move !== this.#moves) return;
      if (closed && error instanceof ApiError && [0, 503].includes(error.status)) {
        closed.showLink("gone");
        return void setTimeout(() => move === this.#moves && this.#connect(closed), retryMs);
      }
      this.#leave();
      const saved = session && (await this.#readOnly(session, error).catch(() => null));
      if (move !== this.#moves) return;
      const again = h("button", { onclick: () => this.#connect() }, "Try again");
      const other = session ? h("button", { onclick: () => this.#openSession("") }, "New session") : h("button", { onclick: () => this.#chooseProject() }, "Choose a project");
      fill(this.#talk, saved || h("div", { class: "empty stack", role: "alert" }, h("h2", null, `This ${session ? "session" : "project"} cannot be opened`), h("p", null, withCode(reason(error))), h("div", { class: "row" }, again, other)));
      this.#address.view = "chat";
      this.#draw();
    }
  }

  /** Shows a session in which no chat can work. @param {string} session @param {unknown} why */
  async #readOnly(session, why) {
    const [{ session: listing }] = await Promise.all([get(`/sessions/${encodeURIComponent(session)}`), Conversation.styled()]);
    const restore = () => post(`/sessions/${listing.id}/restore`).then(() => this.#connect(), toast);
    const action = listing.archived ? h("button", { class: "primary", onclick: restore }, "Restore") : h("button", { onclick: () => this.#connect() }, "Try again");
    const words = listing.archived ? "This session is archived. Restore it to go on." : ["This session can only be read: ", withCode(reason(why))];
    return reader(session, h("div", { class: "notice row wrap", role: "status" }, h("span", { class: "grow" }, words), action));
  }

  #leave() {
    this.#open?.conversation.dispose();
    this.#open = null;
    fill(this.#talk);
  }

  /** @param {ChatEvent} event */
  #take(event) {
    if (event.type === "link" && event.status === "closed") return void this.#connect(this.#open?.conversation);
    if (["question", "settled", "state", "start"].includes(event.type)) this.#draw();
    if (["question", "settled", "request_start", "done", "reset"].includes(event.type)) this.#sidebar.refresh(event.type === "reset" || (event.type === "request_start" && event.turn <= 1));
  }

  #draw() {
    const address = this.#address;
    const chat = this.#open?.chat;
    if (chat) Object.assign(address, { project: chat.state.dir, session: chat.session, chat: chat.id });
    if (!tabs.includes(address.view)) address.view = "chat";
    if (location.hash !== fragment(address)) history.replaceState(null, "", fragment(address));
    document.title = `${chat?.question ? "(?) " : chat?.state.busy ? "● " : ""}${address.project && `${baseName(address.project)} · `}lode`;
    this.#flag.className = chat?.question || chat?.state.held ? "flag" : chat?.state.busy ? "spinner" : "unseen";
    for (const tab of this.#tabs) tab.ariaCurrent = tab.dataset.tab === address.view ? "page" : null;
    this.#benchButton.ariaPressed = String(address.bench);
    this.#talk.hidden = address.view !== "chat";
    this.#sidebar.show(address.project, address.session);
    /** @param {Slot} slot @param {string | false} name */
    const place = (slot, name) => (chat && name ? slot.show(name, chat, () => this.#address.params[name] ?? {}, this.#navigation(name)) : slot.clear());
    void place(this.#view, address.view !== "chat" && address.view);
    void place(this.#bench, address.bench && "bench");
  }

  /** @param {string} name @returns {import("./views.js").Navigation} */
  #navigation(name) {
    return {
      setParams: (params) => ((this.#address.params[name] = params), this.#draw()),
      go: (view, params) => this.#go(view, params),
      openFile: (file, line) => this.#go("bench", { file, line: line ? String(line) : "" }),
      openRound: (round) => this.#go("debug", { round: String(round) }),
      openSession: (session) => this.#openSession(session, this.#address.view),
      insert: (text) => this.#insert(text),
    };
  }

  /** A step that the browser's Back undoes. @param {Partial<Address>} change */
  #move(change) {
    this.#address = { ...this.#address, ...change };
    if (location.hash !== fragment(this.#address)) history.pushState(null, "", fragment(this.#address));
    if (narrow.matches) this.element.classList.remove("with-sidebar");
  }

  /** @param {string} view @param {Record<string, string>} [params] */
  #go(view, params) {
    if (view !== "chat" && this.#talk.querySelector(".reader")) return void toast("That view needs a session that is open.");
    const place = view === "bench" ? { bench: true } : { view, bench: this.#address.bench && !narrow.matches };
    const shown = view === "bench" || view === this.#address.view;
    this.#move({ ...place, params: { ...this.#address.params, ...(params && { [view]: params }) } });
    if (params && shown) (view === "bench" ? this.#bench : this.#view).tell(params);
    this.#draw();
    if (view === "chat") this.#open?.conversation.focus();
  }

  /** @param {string} session empty for a new one */
  #openSession(session, view = session ? this.#address.view : "chat", project = this.#address.project) {
    if (this.#open && session && session === this.#address.session) return this.#go(view);
    this.#move({ project, session, view, chat: "", params: {} });
    return this.#connect();
  }

  /**
   * Makes a change that closes a session's chat, which the page must not hurry to open again.
   * @param {string} session @param {() => Promise<any>} change @param {string | null} next the session to show afterwards, if not the present one
   */
  async #vacate(session, change, next) {
    const own = session === this.#address.session;
    if (own) this.#open?.chat.leave();
    const result = await change().catch((error) => {
      if (own) void this.#connect();
      throw error;
    });
    if (own) this.#leave();
    if (next !== null) await this.#openSession(next);
    this.#sidebar.refresh(true);
    return result;
  }

  /** @param {string} text @param {import("../work/composer.js").Enclosed} [enclosed] */
  #insert(text, enclosed) {
    this.#go("chat");
    this.#open?.conversation.composer.insert(text, enclosed);
  }

  #chooseProject() {
    chooseProject(this.#address.project, (dir) => this.#openSession("", "chat", dir)).catch(toast);
  }

  #toggleBench() {
    this.#move({ bench: !this.#address.bench });
    this.#draw();
    if (!this.#address.bench) this.#open?.conversation.focus();
  }

  #toggleSidebar() {
    if (this.element.classList.toggle("with-sidebar")) this.#sidebar.focus();
    else this.#open?.conversation.focus();
  }
}
