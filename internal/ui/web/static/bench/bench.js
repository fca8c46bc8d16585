// The workbench: panels beside the conversation. Each stays as it is while another is shown.

import { fill, h, stylesheet } from "../lib/dom.js";
import { changes } from "./changes.js";
import { fileViewer } from "./file.js";
import { preview } from "./preview.js";
import { side } from "./side.js";
import { terminal } from "./terminal.js";

/**
 * A panel fills root, and may put a word on its tab with badge. `show` is called when it comes into view
 * or is asked for again, and `focus` after a click on its tab, or if it has hidden what had the focus.
 * @typedef {(root: HTMLElement, context: import("../lib/view.js").Context, badge: (text: string) => void) =>
 *   {show: (params: Record<string, string>) => void, focus?: () => void, dispose: () => void}} Panel
 */

/** @type {[string, string, Panel][]} */
const table = [
  ["changes", "Changes", changes], ["file", "File", fileViewer], ["terminal", "Terminal", terminal], ["preview", "Preview", preview], ["side", "Side chat", side],
];

/** @type {import("../lib/view.js").Mount} */
export async function mount(root, context) {
  await Promise.all(["bench.css", "terminal.css"].map((name) => stylesheet(new URL(name, import.meta.url))));
  let params = context.params;
  let shown = 0;
  /** @type {(ReturnType<Panel> & {name: string, tab: HTMLElement, element: HTMLElement})[]} */
  const panels = table.map(([name, label, open], i) => {
    const badge = h("span", { class: "badge", hidden: true });
    const tab = h("button", { id: `bench-tab-${name}`, role: "tab", "aria-controls": `bench-${name}`, onclick: () => (choose(i), panels[i].focus?.()) }, label, badge);
    const element = h("section", { id: `bench-${name}`, class: "b-panel", role: "tabpanel", "aria-labelledby": tab.id, hidden: true });
    return { name, tab, element, ...open(element, context, (text) => void (fill(badge, text).hidden = !text)) };
  });
  fill(root, h("div", { class: "bench" },
    h("div", { class: "toolbar" }, h("div", { class: "tabs", role: "tablist", "aria-label": "Workbench", onkeydown }, panels.map(({ tab }) => tab))),
    panels.map(({ element }) => element)));

  /** @param {number} index @param {Record<string, string>} asked */
  function choose(index, asked = {}) {
    shown = index;
    panels.forEach(({ tab, element }, i) => {
      tab.ariaSelected = String(i === index);
      tab.tabIndex = i === index ? 0 : -1;
      element.hidden = i !== index;
    });
    context.setParams((params = { ...params, tab: panels[index].name }));
    panels[index].show(asked);
  }

  /** @param {Record<string, string>} asked */
  function obey(asked) {
    const index = panels.findIndex(({ name }) => name === (asked.tab ?? (asked.file && "file")));
    if (asked.file) params = asked;
    if (asked.file && panels[index]?.name !== "file") panels[1].show(asked);
    choose(index < 0 ? shown : index, asked);
    const { activeElement } = document;
    if (asked.file && !asked.tab && (activeElement === document.body || !activeElement?.checkVisibility())) panels[shown].focus?.();
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const to = { ArrowLeft: shown + panels.length - 1, ArrowRight: shown + 1, Home: 0, End: panels.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    choose(to % panels.length);
    panels[shown].tab.focus();
  }

  context.onParams(obey);
  obey(params);
  return () => panels.forEach(({ dispose }) => dispose());
}
