// Building the page. Strings become text nodes; only `rendered` parses HTML.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | readonly (Leaf | readonly Leaf[])[]} Child */
/**
 * Attributes by their names in HTML, and listeners as `onclick` and so on. Null and undefined leave one out,
 * and so does false, except for `aria-` attributes.
 * @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | null} [attributes]
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes | null} [attributes] @param {Child[]} children */
export function svg(tag, attributes, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @template {Element} E @param {E} element @param {Attributes | null | undefined} attributes @param {Child[]} children */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (typeof value === "boolean" && !name.startsWith("aria-")) element.toggleAttribute(name, value);
    else if (value != null) element.setAttribute(name, String(value));
  }
  return children.length ? fill(element, ...children) : element;
}

/** Replaces an element's children. @template {Element} E @param {E} element @param {Child[]} children */
export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(2)) {
    if (child || child === 0) fragment.append(typeof child === "number" ? String(child) : child);
  }
  element.replaceChildren(fragment);
  return element;
}

/** Parses HTML that the server rendered. Nothing else may be passed here. @param {string} html */
export function rendered(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  for (const link of template.content.querySelectorAll("a")) {
    link.target = "_blank";
    link.rel = "noopener noreferrer";
  }
  return template.content;
}

/** @type {Map<string, Promise<unknown>>} */
const sheets = new Map();

/** Loads a stylesheet once. @param {string | URL} address */
export function stylesheet(address) {
  const href = new URL(address, document.baseURI).href;
  const loading = sheets.get(href) ?? new Promise((done) => document.head.append(h("link", { rel: "stylesheet", href, onload: done, onerror: done })));
  sheets.set(href, loading);
  return loading;
}

const icons = {
  archive: "M2 3h12v3H2zM3 6v7h10V6M6.5 9h3",
  attach: "M13 7.5l-5 5a3.2 3.2 0 01-4.5-4.5l5.2-5.2a2.1 2.1 0 013 3L6.6 11a1 1 0 01-1.5-1.5L9.7 5",
  branch: "M4.5 2v12M4.5 10.5c0-3 7-1 7-5M10 4a1.5 1.5 0 103 0 1.5 1.5 0 00-3 0",
  check: "M3 8.5l3.2 3L13 4.5",
  chevron: "M6 4l4 4-4 4",
  circle: "M3.5 8a4.5 4.5 0 109 0 4.5 4.5 0 00-9 0",
  close: "M4 4l8 8M12 4l-8 8",
  copy: "M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1",
  declined: "M2.5 8a5.5 5.5 0 1011 0 5.5 5.5 0 00-11 0M4.2 11.8l7.6-7.6",
  down: "M8 3v10M4 9l4 4 4-4",
  edit: "M2.5 13.5l.7-3L11 2.7 13.3 5l-7.8 7.8z",
  file: "M3.5 2h5.5l3.5 3.5V14h-9zM9 2v3.5h3.5",
  folder: "M2 3.5h4l1.5 2H14v7H2z",
  keyboard: "M1.5 4h13v8h-13zM5 9.5h6M4.5 6.7h.01M8 6.7h.01M11.5 6.7h.01",
  left: "M2 3h12v10H2zM6 3v10",
  outside: "M9 2.5h4.5V7M13.5 2.5l-6 6M11.5 10v3.5h-9v-9H6",
  plus: "M8 3v10M3 8h10",
  reload: "M13 8a5 5 0 11-1.6-3.7M12 1.8v3H9",
  right: "M2 3h12v10H2zM10 3v10",
  search: "M2.5 7a4.5 4.5 0 109 0 4.5 4.5 0 00-9 0M10.5 10.5l3 3",
  stop: "M4.5 4.5h7v7h-7z",
  terminal: "M3 4.5L6.5 8 3 11.5M8.5 12H13",
  theme: "M2.5 8a5.5 5.5 0 1011 0 5.5 5.5 0 00-11 0M8 2.5v11M10.5 4v8",
  thought: "M6.5 14h3M6 11.5c0-2-2-2.5-2-5.5a4 4 0 018 0c0 3-2 3.5-2 5.5z",
  undo: "M5.5 3l-3 3 3 3M2.5 6h7.5a3.5 3.5 0 010 7H7",
  up: "M8 13V3M4 7l4-4 4 4",
};

/** @typedef {keyof typeof icons} IconName */

/** @param {IconName} name @param {string} [tone] a class, such as "good" */
export function icon(name, tone = "") {
  return svg("svg", { class: `icon ${tone}`.trim(), viewBox: "0 0 16 16", "aria-hidden": true }, svg("path", { d: icons[name] }));
}

/** @param {IconName} name @param {string} label @param {(event: MouseEvent) => unknown} onclick */
export function iconButton(name, label, onclick) {
  return h("button", { type: "button", class: "quiet square", title: label, "aria-label": label, onclick }, icon(name));
}

/** Opens a modal dialog, which leaves the page when it closes. @param {string} title @param {Child[]} children */
export function dialog(title, ...children) {
  const close = () => element.close();
  /** @type {HTMLDialogElement} */
  const element = h(
    "dialog",
    { "aria-label": title, onclose: () => element.remove(), onmousedown: (event) => event.target === element && close() },
    h("header", null, h("h2", { class: "grow" }, title), iconButton("close", "Close", close)),
    h("div", { class: "body stack" }, ...children),
  );
  document.body.append(element);
  element.showModal();
  return element;
}

/** @param {unknown} error */
export function reason(error) {
  return error instanceof Error ? error.message : String(error);
}

/** Sets what stands between backticks as code. @param {string} text */
export function withCode(text) {
  return text.split(/(?<!`)`([^`\n]+)`(?!`)/).map((part, at) => (at % 2 ? h("code", null, part) : part));
}

/** Shows a remark, or an error, for a few seconds. @param {unknown} what */
export function toast(what) {
  const failed = what instanceof Error;
  const element = h("div", { class: failed ? "bad" : null }, withCode(reason(what)));
  document.querySelector(".toasts")?.append(element);
  setTimeout(() => element.remove(), failed ? 8000 : 3000);
}
