// Small pieces that the debugger's panes share.
import { fill, h, icon, reason, toast } from "../lib/dom.js";
import { visible } from "../work/step.js";

/** @typedef {import("../lib/dom.js").Child} Child */

const PAGE = 100;

/** @param {string} text @param {string} [tone] @param {string} [title] */
export function badge(text, tone = "", title) {
  return h("span", { class: `badge ${tone}`, title }, text);
}

/** @param {number} n */
export function figure(n) {
  return n.toLocaleString("en");
}

/** @param {number} n */
export function signed(n) {
  return (n < 0 ? "−" : "+") + figure(Math.abs(n));
}

/** @param {string} time */
export function clock(time) {
  return new Date(time).toLocaleTimeString("en", { hourCycle: "h23" });
}

/** @param {unknown} error */
export function failure(error) {
  return h("p", { class: "notice bad", role: "alert" }, reason(error));
}

/** Text with the characters spelled out that a model reads and a person would not see. @param {string} text @param {string} [style] */
export function verbatim(text, style) {
  return h("pre", { class: style }, visible(text.replaceAll("\r\n", "␍\n")));
}

/** @param {string} text */
export function nothing(text) {
  return h("p", { class: "empty" }, text);
}

/** @param {string} text */
export function copy(text) {
  navigator.clipboard.writeText(text).then(() => toast("Copied"), toast);
}

/** A list of names and values, without those that have no value. @param {[string, import("../lib/dom.js").Leaf][]} pairs */
export function facts(pairs) {
  return h("dl", { class: "dbg-facts" }, pairs.filter(([, value]) => value).map(([name, value]) => [h("dt", null, name), h("dd", null, value)]));
}

/** A card whose body is made when it is first opened. @param {Child[]} heading @param {() => Child | Promise<Child>} body */
export function fold(heading, body, open = false) {
  const inside = h("div", { class: "body stack" });
  let made = false;
  const make = () => {
    if (made) return;
    made = true;
    const content = body();
    if (!(content instanceof Promise)) return void fill(inside, content);
    content.then(
      (loaded) => fill(inside, loaded),
      (error) => {
        made = false;
        fill(inside, failure(error));
      },
    );
  };
  if (open) make();
  return h("details", { class: "card dbg-fold", open, ontoggle: make }, h("summary", null, icon("chevron"), ...heading), inside);
}

/** The start of a list, and a button for more. @template T @param {T[]} items @param {(item: T) => Node} show */
export function paged(items, show, first = PAGE) {
  let end = 0;
  const more = h("button", { type: "button", class: "quiet", onclick: () => extend(PAGE) });
  const list = h("div", { class: "dbg-list" }, more);
  /** @param {number} by */
  const extend = (by) => {
    more.before(...items.slice(end, (end += by)).map(show));
    more.hidden = end >= items.length;
    more.textContent = `Show more (${figure(items.length - end)} left)`;
  };
  extend(first);
  return list;
}

/**
 * Tabs that the arrow keys move through.
 * @param {string} label
 * @param {{id: string, name: string, count?: number}[]} list
 * @param {string} chosen
 * @param {(id: string) => void} choose
 */
export function tabs(label, list, chosen, choose) {
  /** @param {string} id */
  const mark = (id) => {
    buttons.forEach((button, i) => {
      button.ariaSelected = String(list[i].id === id);
      button.tabIndex = list[i].id === id ? 0 : -1;
    });
  };
  const buttons = list.map(({ id, name, count }, i) => {
    const onclick = () => {
      mark(id);
      choose(id);
    };
    /** @param {KeyboardEvent} event */
    const onkeydown = (event) => {
      const to = { ArrowLeft: i - 1, ArrowRight: (i + 1) % list.length, Home: 0, End: -1 }[event.key];
      if (to === undefined) return;
      event.preventDefault();
      buttons.at(to)?.focus();
      buttons.at(to)?.click();
    };
    return h("button", { type: "button", role: "tab", "data-tab": id, onclick, onkeydown }, name, count ? h("span", { class: "dbg-count" }, count) : null);
  });
  mark(chosen);
  return h("div", { class: "tabs", role: "tablist", "aria-label": label }, buttons);
}
