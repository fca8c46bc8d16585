// The trace's tree. Only the rows in view are in the page, so the focus stays on the tree and names its row.
import { fill, h, icon } from "../lib/dom.js";
import { duration } from "../lib/format.js";
import { badge } from "./parts.js";
import { tone } from "./rows.js";

/** @typedef {import("./rows.js").Row} Row */
/** @typedef {{row: Row, level: number, position: number}} Line */

const HEIGHT = 26; // of .dbg-row
const SPARE = 10;

/** @param {(row: Row) => void} choose hears of the user's choice @param {() => void} enter moves on to its details */
export function tree(choose, enter) {
  /** @type {Map<string, boolean>} */
  const opened = new Map();
  /** @type {Line[]} */
  let lines = [];
  /** @type {Row | undefined} */
  let root;
  let chosen = "";

  const sheet = h("div", { class: "dbg-sheet", role: "none" });
  const element = h("div", { class: "dbg-tree", role: "tree", "aria-label": "Trace", tabindex: 0, onscroll: draw, onkeydown }, sheet);
  const sizes = new ResizeObserver(draw);
  sizes.observe(element);

  /** @param {Row} row */
  const isOpen = (row) => row.children.length > 0 && (opened.get(row.key) ?? row.open);
  const place = () => lines.findIndex((line) => line.row.key === chosen);

  function layOut() {
    lines = [];
    /** @param {Row} row @param {number} level @param {number} position */
    const add = (row, level, position) => {
      lines.push({ row, level, position });
      if (isOpen(row)) row.children.forEach((child, i) => add(child, level + 1, i + 1));
    };
    if (root) add(root, 1, 1);
    sheet.style.height = `${lines.length * HEIGHT}px`;
    draw();
  }

  function draw() {
    const first = Math.max(0, Math.floor(element.scrollTop / HEIGHT) - SPARE);
    const end = Math.min(lines.length, first + Math.ceil(element.clientHeight / HEIGHT) + 2 * SPARE);
    const shown = Array.from({ length: end - first }, (_, i) => first + i);
    const at = place();
    if (at >= 0 && !shown.includes(at)) shown.push(at);
    fill(sheet, shown.map(item));
    if (at >= 0) element.setAttribute("aria-activedescendant", `dbg-row-${at}`);
    else element.removeAttribute("aria-activedescendant");
  }

  /** @param {number} i */
  function item(i) {
    const { row, level, position } = lines[i];
    const bar = h("span", { class: "dbg-bar" });
    if (row.bar) {
      const mark = bar.appendChild(h("i", { "data-kind": row.event?.kind }));
      mark.style.left = `${row.bar[0] * 100}%`;
      mark.style.width = `${row.bar[1] * 100}%`;
    }
    const line = h(
      "div",
      {
        id: `dbg-row-${i}`,
        class: `dbg-row ${row.type}`,
        role: "treeitem",
        "data-name": row.name,
        "aria-level": level,
        "aria-posinset": position,
        "aria-setsize": row.parent?.children.length ?? 1,
        "aria-expanded": row.children.length ? isOpen(row) : null,
        "aria-selected": row.key === chosen,
        // A live trace may be drawn again between the press and the release.
        onmousedown: (event) => {
          if (event.button) return;
          event.preventDefault();
          element.focus();
          if (event.target.closest(".dbg-twist") || event.detail === 2) opened.set(row.key, !isOpen(row));
          pick(row);
        },
      },
      h("span", { class: "dbg-twist" }, row.children.length > 0 && icon("chevron")),
      h("span", { class: "dbg-name" }, row.name),
      h("span", { class: "dbg-title clip grow", title: row.title }, row.title),
      row.status && badge(row.status.replaceAll("_", " "), tone(row.status)),
      h("span", { class: "dbg-size num" }, row.size),
      bar,
      h("span", { class: "dbg-time num" }, row.span.ms > 0 && duration(row.span.ms)),
    );
    line.style.top = `${i * HEIGHT}px`;
    line.style.setProperty("--level", String(level - 1));
    return line;
  }

  /** Marks a row and brings it into view. @param {Row} row */
  function reveal(row) {
    chosen = row.key;
    for (let above = row.parent; above; above = above.parent) opened.set(above.key, true);
    layOut();
    const top = place() * HEIGHT;
    element.scrollTop = Math.min(top, Math.max(element.scrollTop, top + HEIGHT - element.clientHeight));
    draw();
  }

  /** @param {Row | undefined} row */
  function pick(row) {
    if (!row) return;
    reveal(row);
    choose(row);
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || !lines.length) return;
    const at = Math.max(0, place());
    const { row } = lines[at];
    const page = Math.max(1, Math.floor(element.clientHeight / HEIGHT) - 1);
    /** @param {number} by */
    const move = (by) => pick(lines[Math.min(lines.length - 1, Math.max(0, at + by))].row);
    const toggle = () => {
      opened.set(row.key, !isOpen(row));
      layOut();
    };
    const action = {
      ArrowDown: () => move(1),
      ArrowUp: () => move(-1),
      PageDown: () => move(page),
      PageUp: () => move(-page),
      Home: () => move(-Infinity),
      End: () => move(Infinity),
      ArrowRight: () => (isOpen(row) ? move(1) : toggle()),
      ArrowLeft: () => (isOpen(row) ? toggle() : pick(row.parent)),
      " ": toggle,
      Enter: enter,
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  return {
    element,
    reveal,
    /** @param {Row | undefined} row */
    show(row) {
      root = row;
      layOut();
    },
    dispose: () => sizes.disconnect(),
  };
}
