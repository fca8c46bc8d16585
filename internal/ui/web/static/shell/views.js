import { fill, h, reason } from "../lib/dom.js";

/** @import { Chat } from "../lib/chat.js" */
/** @import { Context, Mount } from "../lib/view.js" */
/** @typedef {Pick<Context, "setParams" | "go" | "openFile" | "openRound" | "openSession" | "insert">} Navigation */

/** @type {Record<string, {label: string, module: string}>} */
export const views = {
  bench: { label: "Workbench", module: "/bench/bench.js" },
  search: { label: "Search", module: "/search/search.js" },
  usage: { label: "Usage", module: "/usage/usage.js" },
  debug: { label: "Debug", module: "/debug/debug.js" },
};

/** A place in the page that holds one view at a time. */
export class Slot {
  #key = "";
  /** @type {(() => void)[]} */
  #ends = [];
  /** @type {((params: Record<string, string>) => void) | null} */
  #listener = null;

  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
    this.clear();
  }

  clear() {
    for (const end of this.#ends.splice(0)) end();
    this.#ends = [];
    this.#key = "";
    this.#listener = null;
    fill(this.element).hidden = true;
  }

  /** Has the view that is shown take new parameters, now or when it is next shown. @param {Record<string, string>} params */
  tell(params) {
    if (this.#listener) this.#listener(params);
    else this.#key = "";
  }

  /** @param {string} name @param {Chat} chat @param {() => Record<string, string>} params @param {Navigation} navigation */
  async show(name, chat, params, navigation) {
    const key = `${name} ${chat.id} ${chat.session}`;
    if (key === this.#key) return;
    this.clear();
    this.#key = key;
    const ends = this.#ends;
    const current = () => ends === this.#ends;
    const root = h("div", { class: "view", "data-view": name });
    fill(this.element, root).hidden = false;
    /** @param {() => void} end */
    const atEnd = (end) => (current() ? ends.push(end) : end(), end);
    /** @type {Context} */
    const context = {
      ...navigation,
      project: chat.state.dir,
      chat: chat.id,
      session: chat.session,
      get state() {
        return chat.state;
      },
      get question() {
        return chat.question;
      },
      get params() {
        return params();
      },
      setParams: (params) => current() && navigation.setParams(params),
      subscribe: (listener) => atEnd(chat.subscribe(listener)),
      onParams: (listener) => current() && (this.#listener = listener),
    };
    try {
      /** @type {{mount: Mount}} */
      const { mount } = await import(views[name].module);
      if (current()) atEnd(await mount(root, context));
    } catch (error) {
      fill(root, h("p", { class: "empty" }, `${views[name].label} could not be shown: ${reason(error)}. Reload the page to try again.`));
      reportError(error);
    }
  }
}
