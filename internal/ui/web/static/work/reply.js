// The model's words: in pieces as they arrive, and then whole.

import { fill, h, icon, rendered } from "../lib/dom.js";
import { counted, firstLine } from "../lib/format.js";
import { Step, spinner } from "./step.js";

/** @param {string} html */
export function answer(html) {
  return h("div", { class: "reply" }, rendered(html));
}

/** @param {string} text */
export function thought(text) {
  const step = new Step().title(icon("thought"), "thought", firstLine(text).slice(0, 300), counted(text.trim().split(/\s+/).length, "word"));
  step.element.classList.add("thought");
  return step.holds(() => h("div", { class: "words dim" }, text.trim())).element;
}

/** Reasoning or an answer that is still arriving. */
export class Speech {
  #body;

  /** @param {string} kind */
  constructor(kind) {
    this.#body = kind === "text" ? h("div", { class: "tail" }) : h("div", { class: "words dim" });
    this.element = kind === "text" ? h("div", { class: "reply" }, this.#body) : new Step().title(spinner(), "thinking", "").holds(() => this.#body, true).element;
    this.element.classList.add("live");
  }

  /** @param {import("../lib/types.js").Streaming} piece */
  add({ kind, text, html = "", tail = "" }) {
    if (kind !== "text") return this.#body.append(text);
    this.#body.before(rendered(html));
    fill(this.#body, rendered(tail));
  }
}
