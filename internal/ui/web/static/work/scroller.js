import { h, icon } from "../lib/dom.js";

/** Keeps to the end of growing content for as long as the user is there. */
export class Scroller {
  #stuck = true;
  #top = 0;
  #observer = new ResizeObserver(() => this.#stuck && this.toEnd());
  #jump = h("button", { class: "jump square", title: "Go to the end", "aria-label": "Go to the end", hidden: true, onclick: () => this.toEnd() }, icon("down"));

  /** @param {HTMLElement} content @param {string} label */
  constructor(content, label) {
    this.view = h("div", { class: "scroll", role: "log", "aria-live": "off", "aria-label": label, tabindex: 0, onscroll: () => this.#moved() }, content);
    this.element = h("div", { class: "scroller" }, this.view, this.#jump);
    this.#observer.observe(content);
    this.#observer.observe(this.view);
    // A card that the user opens stays where it was clicked.
    content.addEventListener("click", (event) => {
      if (!(event.target instanceof Element) || !event.target.closest("summary")) return;
      this.#stuck = false;
      requestAnimationFrame(() => requestAnimationFrame(() => this.#moved()));
    });
  }

  toEnd() {
    this.#stuck = this.#jump.hidden = true;
    this.view.scrollTop = this.view.scrollHeight;
    this.#top = this.view.scrollTop;
  }

  /** Runs a change above what is in sight, without moving that. @param {() => void} change */
  keeping(change) {
    const fromEnd = this.view.scrollHeight - this.view.scrollTop;
    change();
    this.view.scrollTop = this.view.scrollHeight - fromEnd;
  }

  /** Only a move upwards lets go, since the end also recedes when content grows. */
  #moved() {
    const { scrollTop, scrollHeight, clientHeight } = this.view;
    if (scrollHeight - scrollTop - clientHeight < 8) this.#stuck = true;
    else if (scrollTop < this.#top) this.#stuck = false;
    this.#top = scrollTop;
    this.#jump.hidden = this.#stuck;
  }

  dispose() {
    this.#observer.disconnect();
  }
}
