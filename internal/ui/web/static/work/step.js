import { fill, h, icon, rendered } from "../lib/dom.js";
import { placeName } from "../lib/paths.js";

/** @typedef {import("../lib/dom.js").Child} Child */
/** @typedef {(path: string, line?: number) => void} OpenFile */

/** One line of the agent's work, which opens to show more. What it holds is built only once it is opened. */
export class Step {
  #summary = h("summary");
  #body = h("div", { class: "step-body" });
  /** @type {(() => Child) | null} */
  #build = null;
  element = h("details", { class: "step", ontoggle: () => this.#show() }, this.#summary, this.#body);

  /** @param {Child} mark @param {string} name @param {Child} subject @param {Child} [note] */
  title(mark, name, subject, note) {
    fill(
      this.#summary,
      h("span", { class: "mark" }, mark),
      h("span", { class: "name" }, name),
      h("span", { class: "subject clip" }, subject),
      h("span", { class: "note" }, note),
      icon("chevron", "twist"),
    );
    return this;
  }

  /** Has a running step wait for the user, or run again. @param {boolean} waiting */
  waits(waiting) {
    const mark = h("span", { class: "badge warn asks", role: "img", "aria-label": "waiting for you" }, "?");
    this.#summary.querySelector(waiting ? ".spinner" : ".asks")?.replaceWith(waiting ? mark : spinner());
  }

  /** @param {() => Child} build @param {boolean} [open] */
  holds(build, open = false) {
    this.#build = build;
    this.element.open ||= open;
    this.#show();
    return this;
  }

  #show() {
    if (!this.element.open || !this.#build) return;
    fill(this.#body, this.#build());
    this.#build = null;
  }
}

/** What the server rendered, if anything. @param {string | undefined} html */
export function markup(html) {
  return html && rendered(html);
}

export function spinner() {
  return h("span", { class: "spinner", role: "img", "aria-label": "running" });
}

/** @param {string} text @param {string} [tone] */
export function plain(text, tone = "") {
  return text.trim() !== "" && h("pre", { class: `plain ${tone}`, tabindex: 0 }, withoutEscapes(text).trimEnd());
}

/** Drops the colours, links and cursor moves of a command's output. @param {string} text */
function withoutEscapes(text) {
  return text.replace(/\x1b(?:\[[0-9;?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-Z])/g, "");
}

/** A command's output as a terminal would leave it: of a line that is drawn again and again, the last drawing. @param {string} output */
export function asShown(output) {
  return withoutEscapes(output).split("\n").map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n").trimEnd();
}

/** Spells out the characters that would hide or reorder what a person is asked to allow. @param {string} text */
export function visible(text) {
  return text.replace(/[^\P{Cc}\n\t]|\p{Cf}/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`);
}

/** @param {number} added @param {number} removed */
export function lineCounts(added, removed) {
  return h("span", { class: "counts" }, added > 0 && h("span", { class: "good" }, `+${added}`), removed > 0 && h("span", { class: "bad" }, `−${removed}`));
}

/** @param {import("../lib/types.js").Place} place @param {OpenFile} openFile */
export function placeLink(place, openFile) {
  return h(
    "div",
    { class: "place" },
    placeName(place, openFile),
    h("span", { class: "dim clip" }, place.symbol),
  );
}
