// Paints the frames of a terminal, which the server emulates. All that a program wrote stays text.

import { fill, h } from "../lib/dom.js";

/** @import { Frame, Row, Run } from "./types.js" */

/** @param {string | undefined} name */
const color = (name) => (name && name[0] !== "#" ? `var(--t-${name})` : name);

// The palette's hues are made to be read on the page's background. So on one of them, only that colour stands out, and no grey does.
const hue = /^([1-6]|9|1[0-4])$/;
const grey = /^(0|7|8|15|)$/;

/** @param {Run} run */
function span({ text, width, color: ink, background, style }) {
  if (!width && !ink && !background && !style) return text;
  const element = h("span", { class: style?.replace(/\w+/g, "t-$&"), "data-width": width }, text);
  const colors = [hue.test(background ?? "") && grey.test(ink ?? "") ? "var(--bg)" : color(ink), color(background)];
  const [front, back] = style?.includes("reverse") ? [colors[1] ?? "var(--bg)", colors[0] ?? "var(--text)"] : colors;
  if (front) element.style.color = front;
  if (back) element.style.background = back;
  return element;
}

/** @param {Row} row */
const paintRow = ({ runs = [], wrapped }) => h("div", { class: wrapped ? "t-row t-wrapped" : "t-row" }, runs.map(span));

export class Screen {
  #history = h("div", { class: "t-history" });
  #rows = h("div");
  #cell = h("div", { class: "t-cursor" });
  #grid;
  element;

  /** @param {HTMLElement} input stays at the cursor, where an input method shows what is being composed */
  constructor(input) {
    this.#grid = h("div", { class: "t-grid" }, this.#rows, this.#cell, input);
    this.element = h("div", { class: "t-screen", tabindex: -1 }, this.#history, this.#grid);
  }

  /** How many cells fit, if it is in view. */
  get size() {
    const { width, height } = this.#cell.getBoundingClientRect();
    return width ? { columns: Math.floor(this.element.clientWidth / width), rows: Math.floor(this.element.clientHeight / height) } : undefined;
  }

  /** The column and row under the pointer, from 1. @param {MouseEvent} event */
  place({ clientX, clientY }) {
    const [cell, grid] = [this.#cell, this.#grid].map((element) => element.getBoundingClientRect());
    return [(clientX - grid.x) / cell.width, (clientY - grid.y) / cell.height].map((n) => Math.max(1, Math.ceil(n)));
  }

  clear() {
    fill(this.#history);
    fill(this.#rows);
  }

  toEnd() {
    this.element.scrollTop = this.element.scrollHeight;
  }

  /** @param {Frame} frame */
  paint({ history = [], kept, changed = [], rows, x, y, cursor_hidden, full_screen }) {
    const { scrollHeight, scrollTop, clientHeight } = this.element;
    const following = scrollHeight - scrollTop - clientHeight < 8;
    if (history.length >= kept) fill(this.#history);
    this.#history.append(...history.map(paintRow));
    for (let extra = this.#history.childElementCount - kept; extra > 0; extra--) this.#history.firstChild?.remove();
    this.#history.hidden = Boolean(full_screen);
    while (this.#rows.childElementCount > rows) this.#rows.lastChild?.remove();
    for (const line of changed) {
      const old = this.#rows.children[line.y];
      if (old) old.replaceWith(paintRow(line));
      else this.#rows.append(paintRow(line));
    }
    this.#grid.style.setProperty("--x", String(x));
    this.#grid.style.setProperty("--y", String(y));
    this.#cell.classList.toggle("t-conceal", Boolean(cursor_hidden));
    if (following) this.toEnd();
  }

  /** The selected text, in which a line that wrapped is whole again. */
  get selected() {
    const selection = getSelection();
    if (!selection || selection.isCollapsed || !this.element.contains(selection.anchorNode)) return "";
    const part = selection.getRangeAt(0).cloneContents();
    const rows = [...part.querySelectorAll(".t-row")];
    if (!rows.length) return part.textContent ?? "";
    return rows.map((row) => (row.matches(".t-wrapped") ? row.textContent : `${row.textContent?.trimEnd()}\n`)).join("").replace(/\n+$/, "");
  }
}
