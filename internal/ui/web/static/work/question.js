// The forms in which lode asks something.

import { fill, h, iconButton, reason, withCode } from "../lib/dom.js";
import { Menu } from "../lib/menu.js";
import { keep, recall } from "./draft.js";
import { markup, visible } from "./step.js";

/** @import { Answer, Choice, Question } from "../lib/types.js" */
/** @typedef {(answer: Answer) => void} Reply */

/** How long an approval ignores presses, which were meant for whatever stood in its place. */
const armingMs = 400;

/**
 * The focus belongs on the element with `data-first`, or else on the whole.
 * @param {Question} question @param {(answer: Answer) => Promise<unknown>} send
 * @param {() => void} [write] takes the focus when the user types at an approval
 */
export function questionForm(question, send, write) {
  const problem = h("p", { class: "bad", role: "alert" });
  let answered = false;
  /** @type {Reply} */
  const reply = (answer) => {
    if (answered) return;
    answered = true;
    send(answer).catch((error) => {
      answered = false;
      fill(problem, withCode(reason(error)));
    });
  };
  const dismiss = () => reply({ dismissed: true });
  const approves = question.form === "approve";
  // Escape would lose an edit, or refuse an action.
  const escapes = !approves && question.form !== "edit";
  const body = approves ? approval(question, reply) : question.form === "choose" ? choices(question, reply) : words(question, reply);
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    if (event.target === event.currentTarget && event.key.length === 1 && !event.ctrlKey && !event.metaKey && !event.altKey) write?.();
    if (event.key !== "Escape" || event.isComposing) return;
    event.preventDefault();
    if (escapes) dismiss();
  };
  return h(
    "section",
    { class: `question card ${question.form}`, role: "group", "aria-label": question.title, tabindex: -1, onkeydown },
    h("header", null, h("h3", { class: "grow", role: "alert" }, visible(question.title)), !approves && iconButton("close", "Dismiss", dismiss)),
    h("div", { class: "body stack" }, body, problem),
  );
}

/** No single key answers: a button must first be reached with Tab. @param {Question} question @param {Reply} reply */
function approval({ approval, choices = [], title, diff_html }, reply) {
  const why = h("input", { class: "grow", placeholder: "Or say what to do instead", "aria-label": "Why you refuse" });
  const refuse = () => reply({ value: "no", text: why.value });
  why.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && why.value.trim() && refuse());
  // Refuse goes last, beside the field for its reason.
  const buttons = choices.toSorted((a, b) => Number(a.value === "no") - Number(b.value === "no")).map(({ value, label }) => {
    /** @param {MouseEvent} event */
    const onclick = (event) => {
      if (event.detail > 1 || button.ariaDisabled === "true") return;
      if (value === "no") refuse();
      else reply({ value });
    };
    const kind = value === "once" && !approval?.unsandboxed ? "primary" : value === "no" ? null : approval?.unsandboxed ? "danger" : null;
    /** @type {HTMLButtonElement} */
    const button = h("button", { class: kind, value, "aria-disabled": true, onclick }, h("span", null, withRules(label, approval?.rules)));
    setTimeout(() => button.removeAttribute("aria-disabled"), armingMs);
    return button;
  });
  const subject = approval && (approval.effect === "command" || !title.includes(approval.subject)) ? approval.subject : "";
  return [
    approval?.unsandboxed && h("p", { class: "notice bad" }, "Nothing will confine this command."),
    approval?.strangers && h("p", { class: "notice" }, "This conversation holds text that strangers wrote, and this call can send data elsewhere."),
    h("div", { class: "asked" }, markup(diff_html) || (subject && h("pre", { class: "plain" }, visible(subject)))),
    h("div", { class: "row wrap answers" }, buttons, why),
  ];
}

/** Shows the rules in a label as code, unless one has a backtick of its own, which must stay in view. @param {string} label @param {string[]} rules */
function withRules(label, rules = []) {
  return rules.length > 0 && !rules.some((rule) => rule.includes("`")) ? withCode(visible(label)) : visible(label);
}

/** @param {Question} question @param {Reply} reply */
function choices({ choices = [], numbered, other, title }, reply) {
  if (!other && choices.length <= 2) return eitherOr(choices, title, reply);
  const input = h("input", { "data-first": true, "aria-label": title, placeholder: other ? `Choose, or type ${other[0].toLowerCase()}${other.slice(1)}` : "Type to filter" });
  const menu = new Menu(input, title);
  const filter = () => {
    const text = input.value.trim();
    const terms = text.toLowerCase().split(/\s+/);
    const found = choices.filter(({ label, detail = "" }) => terms.every((term) => `${label} ${detail}`.toLowerCase().includes(term)));
    const items = found.map(({ value, label, detail, current }) => ({ label, detail, current, pick: () => reply({ value }) }));
    // To the model's question, what is typed is the answer: "delete" must not pick "Do not delete".
    if (other && text) items.splice(numbered ? 0 : items.length, 0, { label: text, detail: other, current: false, pick: () => reply({ text }) });
    menu.show(items, text ? 0 : Math.max(found.findIndex((choice) => choice.current), 0));
    none.hidden = items.length > 0;
  };
  const none = h("p", { class: "dim" }, "Nothing matches.");
  input.addEventListener("input", filter);
  input.addEventListener("keydown", (event) => menu.key(event));
  filter();
  return [input, menu.element, none];
}

/** A list that is too short to filter. A letter goes to the choice that begins with it. @param {Choice[]} choices @param {string} title @param {Reply} reply */
function eitherOr(choices, title, reply) {
  const list = h("div", { class: "either", "data-first": true, role: "group", tabindex: 0, "aria-label": title });
  const menu = new Menu(list, title);
  list.ariaAutoComplete = null;
  const items = choices.map(({ value, label, detail, current }) => ({ label, detail, current, pick: () => reply({ value }) }));
  list.addEventListener("keydown", (event) => {
    const at = choices.findIndex(({ label }) => label[0]?.toLowerCase() === event.key.toLowerCase());
    if (!menu.key(event) && at >= 0) menu.show(items, at);
  });
  menu.show(items, Math.max(choices.findIndex((choice) => choice.current), 0));
  return [fill(list, menu.element)];
}

/** @param {Question} question @param {Reply} reply */
function words({ form, title, text = "" }, reply) {
  const shared = { "data-first": true, "aria-label": title, spellcheck: "false" };
  const field = form === "edit" ? h("textarea", { ...shared, class: "mono", rows: 18 }) : h("input", { ...shared, class: "grow", type: form === "secret" ? "password" : "text", autocomplete: "off" });
  // An edit survives a reload, but is not put in the place of a text that has changed since.
  const key = `edit.${title}`;
  const [base, edited] = form === "edit" ? recall(sessionStorage, key, /** @type {string[]} */ ([])) : [];
  field.value = base === text ? edited : text;
  if (form === "edit") field.setSelectionRange(0, 0);
  if (form === "edit") field.addEventListener("input", () => keep(sessionStorage, key, [text, field.value]));
  /** @param {Answer} answer */
  const end = (answer) => {
    keep(sessionStorage, key, []);
    reply(answer);
  };
  const send = () => end({ text: field.value });
  field.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing || (form === "edit" && !event.ctrlKey && !event.metaKey)) return;
    event.preventDefault();
    send();
  };
  if (form !== "edit") return [h("div", { class: "row" }, field, h("button", { class: "primary", onclick: send }, "OK"))];
  return [field, h("div", { class: "row" }, h("button", { class: "primary", onclick: send }, "Save", h("kbd", null, "Ctrl+Enter")), h("button", { onclick: () => end({ dismissed: true }) }, "Discard changes"))];
}
