import { fill, h, icon } from "./dom.js";

/** @typedef {{label: string, detail?: string, current?: boolean, pick: (how: string) => void}} Item `how` is the key, or "click" */

let menus = 0;

/** A list of choices that is worked from a text field, which keeps the focus. */
export class Menu {
  /** @type {Item[]} */
  #items = [];
  #at = 0;
  #field;

  /** @param {HTMLElement} field @param {string} label */
  constructor(field, label) {
    this.#field = field;
    this.element = h("div", { class: "menu", id: `menu-${++menus}`, role: "listbox", tabindex: -1, "aria-label": label, hidden: true, onmousedown: (event) => event.preventDefault() });
    field.setAttribute("aria-controls", this.element.id);
    field.ariaAutoComplete = "list";
  }

  get open() {
    return this.#items.length > 0;
  }

  /** @param {Item[]} items @param {number} [at] the one chosen, or -1 */
  show(items, at = 0) {
    this.#items = items;
    this.element.hidden = !this.open;
    const rows = items.map(({ label, detail, current, pick }, index) =>
      h(
        "div",
        { role: "option", id: `${this.element.id}-${index}`, onclick: () => pick("click") },
        h("span", { class: "label" }, label),
        h("span", { class: "dim clip grow", title: detail }, detail),
        current && icon("check", "accent"),
      ),
    );
    fill(this.element, rows);
    this.#choose(at);
  }

  /** Reports whether the key was the list's. @param {KeyboardEvent} event */
  key(event) {
    const count = this.#items.length;
    if (count === 0 || event.isComposing || event.shiftKey || event.altKey) return false;
    if (event.key === "ArrowDown") this.#choose((this.#at + 1) % count);
    else if (event.key === "ArrowUp") this.#choose((Math.max(this.#at, 0) + count - 1) % count);
    else if (event.key === "Enter" && this.#at >= 0) event.repeat || this.#items[this.#at].pick(event.key);
    else if (event.key === "Tab" && this.#field instanceof HTMLTextAreaElement) this.#items[Math.max(this.#at, 0)].pick(event.key);
    else return false;
    event.preventDefault();
    return true;
  }

  /** @param {number} at */
  #choose(at) {
    this.element.children[this.#at]?.removeAttribute("aria-selected");
    this.#at = at;
    const row = this.element.children[at];
    if (!row) return this.#field.removeAttribute("aria-activedescendant");
    row.ariaSelected = "true";
    this.#field.setAttribute("aria-activedescendant", row.id);
    requestAnimationFrame(() => row.scrollIntoView({ block: "nearest" }));
  }
}
