// Making the paths that a model writes open their files.

import { h } from "./dom.js";

const path = /(?<![\w./:@-])((?:\.{0,2}\/)?(?:[\p{L}\w.@-]{1,100}\/){0,30}[\p{L}\w.-]{1,100}\.([a-z][a-z0-9]{0,7}))(?::(\d+)(?:[-–]\d+)?)?(?![\w(/])/gu;

/** A name with no folder and no line needs one of these, or `user.name` would be a file. */
const endings = new Set("c cc cpp cs css go h hpp html java js json jsx kt md mjs php py rb rs sh sql swift toml ts tsx txt yaml yml".split(" "));

/** Whether it is another repository's file, REPO@COMMIT:PATH, which cannot be opened. @param {string} path */
const isPublished = (path) => /^[^:@]+@[0-9a-f]{7,}:/.test(path);

/**
 * A place in a file, which opens it if it is the project's.
 * @param {{path: string, start_line: number, end_line: number}} place @param {(path: string, line?: number) => void} openFile
 */
export function placeName({ path, start_line, end_line }, openFile) {
  const name = `${path}:${start_line}-${end_line}`;
  if (isPublished(path)) return h("span", { class: "mono published", title: "In another repository" }, name);
  return h("button", { type: "button", class: "link mono", onclick: () => openFile(path, start_line) }, name);
}

/**
 * Links each path:line in prose, and each path that is written as code.
 * @template {Element} E @param {E} element @param {(path: string, line?: number) => void} openFile
 */
export function linkPaths(element, openFile) {
  /** @type {Text[]} */
  const texts = [];
  for (const walk = document.createTreeWalker(element, NodeFilter.SHOW_TEXT); walk.nextNode(); ) texts.push(/** @type {Text} */ (walk.currentNode));
  for (const text of texts) {
    if (text.parentElement?.closest("pre, a, button")) continue;
    const asCode = text.parentElement?.tagName === "CODE" && text.data;
    for (const { 0: written, 1: name, 2: ending, 3: line, index } of [...text.data.matchAll(path)].reverse()) {
      const likely = name.includes("/") || endings.has(ending);
      if (line ? !likely && written !== asCode : !likely || written !== asCode) continue;
      const part = text.splitText(index);
      part.splitText(written.length);
      part.replaceWith(h("button", { type: "button", class: "link", onclick: () => openFile(name, Number(line) || undefined) }, written));
    }
  }
  return element;
}
