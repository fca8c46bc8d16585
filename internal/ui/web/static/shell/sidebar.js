import { get, post } from "../lib/api.js";
import { fill, h, icon, iconButton, reason, toast, withCode } from "../lib/dom.js";
import { ago, baseName } from "../lib/format.js";
import { refresher } from "../lib/refresh.js";
import { fragment } from "./address.js";
import { branchesOf, showBranches } from "./branches.js";
import { chord } from "./keys.js";

/** @import { Listing, Session } from "../lib/types.js" */
/**
 * @typedef {object} Actions
 * @property {(session: string) => unknown} open an empty id starts a new one
 * @property {() => unknown} chooseProject
 * @property {(session: string) => Promise<unknown>} archive
 * @property {(session: string, entry: number, files: boolean) => unknown} branch
 */

const pollMs = 3000;
const rereadMs = 30_000;
const pageSize = 100;

/** The project's sessions. */
export class Sidebar {
  #name = h("strong", { class: "grow clip" });
  #list = h("ul", { class: "sessions" });
  #filter = h("input", { type: "search", placeholder: "Filter sessions", "aria-label": "Filter sessions", oninput: () => this.#draw() });
  #toggle = iconButton("archive", "Show archived sessions", () => this.#showArchived());
  #heading = h("h2", { class: "dim" }, "Sessions");
  #loads = refresher(() => this.#load(), (error) => this.#failed(error), 200);
  #project = "";
  #session = "";
  #archived = false;
  #shown = pageSize;
  /** What the sessions were last read for, and when; reading them costs more than asking about the chats. */
  #read = { key: "", time: 0 };
  #drawn = "";
  /** @type {{sessions: Session[], chats: Listing[], branches: import("./branches.js").Branch[]}} */
  #data = { sessions: [], chats: [], branches: [] };
  #actions;

  /** @param {Actions} actions @param {HTMLElement[]} tools for its foot */
  constructor(actions, tools) {
    this.#actions = actions;
    const project = h("button", { class: "quiet project grow", title: `Choose a project (${chord("KeyP")})`, onclick: actions.chooseProject }, icon("folder"), this.#name, icon("chevron", "turned"));
    const fresh = iconButton("plus", `New session (${chord("KeyN")})`, () => actions.open(""));
    this.#toggle.ariaPressed = "false";
    this.element = h(
      "nav",
      { class: "sidebar", "aria-label": "Sessions" },
      h("div", { class: "toolbar" }, project, fresh),
      h("div", { class: "row find" }, this.#filter, this.#toggle),
      this.#heading,
      this.#list,
      h("div", { class: "row foot" }, tools),
    );
    setInterval(() => document.hidden || this.refresh(), pollMs);
  }

  /** @param {string} project @param {string} session */
  show(project, session) {
    if (project === this.#project && session === this.#session) return;
    [this.#project, this.#session, this.#data.branches] = [project, session, []];
    fill(this.#name, baseName(project));
    this.refresh(true);
  }

  refresh(all = false) {
    if (all) this.#read = { key: "", time: 0 };
    if (this.#project) this.#loads.ask();
  }

  focus() {
    this.#filter.focus();
  }

  #showArchived() {
    this.#toggle.ariaPressed = String((this.#archived = !this.#archived));
    this.refresh(true);
  }

  async #load() {
    /** @type {{chats: Listing[]}} */
    const { chats } = await get("/chats");
    const [dir, session, archived] = [this.#project, this.#session, this.#archived];
    const key = JSON.stringify(chats.map((chat) => [chat.session, chat.state.session, chat.state.busy]));
    this.#data.chats = chats;
    if (key !== this.#read.key || Date.now() - this.#read.time > rereadMs) {
      this.#read = { key, time: Date.now() };
      /** @type {{sessions: Session[]}} */
      const { sessions } = await get("/sessions", { dir, archived });
      // Until its chat has the session, the server would read the journal once more for this.
      const open = chats.some((chat) => chat.state.session === session);
      const branches = open && sessions.some(({ id }) => id === session) ? await branchesOf(session) : [];
      if (dir !== this.#project || session !== this.#session || archived !== this.#archived) return;
      this.#data = { chats, sessions, branches };
    }
    this.#draw();
  }

  /** The list stays, without claiming that anything runs or asks. @param {unknown} error */
  #failed(error) {
    if (!this.#drawn) return void fill(this.#list, h("li", { class: "empty" }, withCode(reason(error))));
    this.#data.chats = this.#data.chats.map((chat) => ({ ...chat, asking: false, state: { ...chat.state, busy: false, held: false } }));
    this.#draw();
  }

  #draw() {
    const wanted = this.#filter.value.trim().toLowerCase();
    const found = this.#data.sessions.filter(({ id, title }) => `${title} ${id}`.toLowerCase().includes(wanted));
    const none = wanted ? "Nothing matches." : this.#archived ? "Nothing is archived." : "No sessions yet.";
    const more = h("li", null, h("button", { class: "quiet", onclick: () => ((this.#shown += pageSize), this.#draw()) }, "Show more"));
    const list = h("ul", null, found.slice(0, this.#shown).map((session) => this.#row(session)), found.length > this.#shown && more, found.length === 0 && h("li", { class: "empty" }, none));
    fill(this.#heading, this.#archived ? "Archived" : "Sessions");
    const drawn = new XMLSerializer().serializeToString(list);
    if (drawn === this.#drawn) return;
    this.#drawn = drawn;
    const focused = this.#list.querySelector("li:focus-within")?.id;
    fill(this.#list, [...list.children]);
    if (focused) (document.getElementById(focused)?.querySelector("a") ?? this.#filter).focus();
  }

  /** @param {Session} session */
  #row({ id, title, status, updated, problem, elsewhere }) {
    const current = id === this.#session;
    const chat = this.#data.chats.find((chat) => chat.session === id);
    const running = chat ? chat.state.busy : status === "running";
    /** @param {MouseEvent} event */
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.#actions.open(id);
    };
    const standing = chat?.asking || chat?.state.held
      ? h("span", { class: "badge warn" }, chat.asking ? "asks" : "held")
      : running
        ? h("span", { class: "spinner", role: "img", "aria-label": "running" })
        : h("span", { class: "when" }, elsewhere ? "in use" : status === "damaged" ? status : ago(updated));
    /** @param {number} entry @param {boolean} files */
    const goTo = (entry, files) => this.#actions.branch(id, entry, files);
    /** @param {Promise<unknown>} change */
    const then = (change) => change.catch(toast).finally(() => this.refresh(true));
    const tools = this.#archived
      ? iconButton("undo", "Restore", () => then(post(`/sessions/${id}/restore`)))
      : [iconButton("branch", "Branches", () => showBranches(id, goTo).catch(toast)), iconButton("archive", "Archive", () => then(this.#actions.archive(id)))];
    const branches = current && this.#data.branches.length > 1 ? this.#data.branches : [];
    const href = fragment({ project: this.#project, session: id });
    return h(
      "li",
      { id: `session-${id}` },
      h("div", { class: "session" }, h("a", { href, title: problem ?? title, "aria-current": current ? "page" : null, onclick }, h("span", { class: "grow clip" }, title || id), standing), h("span", { class: "tools" }, tools)),
      branches.map(({ last, current, edit, turns }, at) =>
        h("button", { class: "quiet limb", "aria-current": current, onclick: () => current || goTo(last, false) }, icon("branch"), h("span", { class: "clip" }, turns?.at(-1)?.title ?? edit ?? `Branch ${at + 1}`)),
      ),
    );
  }
}
