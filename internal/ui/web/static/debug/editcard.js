// One message in the editor of a request.
import { h, icon, iconButton } from "../lib/dom.js";
import { reading } from "./draft.js";
import { gist, role } from "./message.js";
import { badge, fold } from "./parts.js";

/** @typedef {import("./draft.js").Item} Item */
/**
 * @typedef {object} Desk
 * @property {import("./types.js").Request} request
 * @property {Set<Item>} opened
 * @property {() => void} save after a change of text
 * @property {(item: Item, action: string) => void} redraw after any other, with the focus on that item's control
 * @property {(item: Item, by: number) => void} move
 * @property {(item: Item) => void} remove or bring back
 * @property {(after: Item) => void} add
 */

/** @param {string} label @param {string} value @param {(value: string) => void} change */
export function textBox(label, value, change) {
  const box = h("textarea", { class: "mono", "aria-label": label, spellcheck: "false" });
  box.value = value;
  // A text area turns every line end into LF, which is no edit of the user's.
  const asShown = box.value;
  const crlf = value.includes("\r\n") && !/(^|[^\r])\n/.test(value);
  box.addEventListener("input", () => change(box.value === asShown ? value : crlf ? box.value.replaceAll("\n", "\r\n") : box.value));
  return box;
}

/** @param {string} label @param {string} value @param {(value: string) => void} change */
function field(label, value, change) {
  return h("label", { class: "row dim" }, label, h("input", { class: "mono", value, spellcheck: "false", oninput: (event) => change(event.target.value) }));
}

/** @param {string} action @param {HTMLElement} control */
function named(action, control) {
  control.dataset.action = action;
  return control;
}

/** @param {Desk} desk @param {Item} item @param {() => void} changed */
function callFields(desk, item, changed) {
  const original = item.index === undefined ? [] : (desk.request.messages[item.index].calls ?? []);
  const bare = () => original.map((call) => ({ id: call.id, name: call.name, arguments: call.arguments }));
  const calls = item.calls ?? bare();
  const keep = () => {
    if (JSON.stringify(calls) === JSON.stringify(bare())) delete item.calls;
    else item.calls = calls;
    changed();
  };
  /** @param {import("./types.js").Call} call @param {"id" | "name" | "arguments"} part @returns {(value: string) => void} */
  const set = (call, part) => (value) => {
    call[part] = value;
    keep();
  };
  /** @param {() => unknown} change */
  const recount = (change) => () => {
    change();
    keep();
    desk.redraw(item, "call");
  };
  const add = recount(() => calls.push({ id: `call_${crypto.randomUUID().slice(0, 8)}`, name: "", arguments: "{}" }));
  return [
    ...calls.map((call, i) =>
      h(
        "div",
        { class: "dbg-call stack" },
        h("div", { class: "row wrap" }, field("Tool", call.name, set(call, "name")), field("Id", call.id, set(call, "id")), iconButton("close", "Remove this call", recount(() => calls.splice(i, 1)))),
        textBox("Arguments", call.arguments, set(call, "arguments")),
      ),
    ),
    h("div", null, h("button", { type: "button", class: "quiet", "data-action": "call", onclick: add }, icon("plus"), "Tool call")),
  ];
}

/** @param {Desk} desk @param {Item} item */
function roleFields(desk, item) {
  /** @param {Event & {target: HTMLSelectElement}} event */
  const onchange = (event) => {
    item.role = event.target.value;
    desk.redraw(item, "role");
  };
  const options = ["user", "assistant", "tool"].map((name) => h("option", { selected: name === item.role }, name));
  /** @param {string} id */
  const answer = (id) => {
    item.call_id = id;
    desk.save();
  };
  return h("div", { class: "row wrap" }, h("label", { class: "row dim" }, "Role", h("select", { "data-action": "role", onchange }, options)), item.role === "tool" && field("Answers the call", item.call_id ?? "", answer));
}

/** @param {Desk} desk @param {Item} item @param {number} number its place in what is sent @param {boolean} moved */
export function editCard(desk, item, number, moved) {
  const original = item.index === undefined ? undefined : desk.request.messages[item.index];
  const message = reading(desk.request, item);
  const mark = badge("");
  const brief = h("span", { class: "dbg-gist clip grow" });
  const restate = () => {
    const state = item.removed ? "removed" : !original ? "added" : moved ? "moved" : item.text !== undefined || item.calls ? "changed" : "";
    Object.assign(mark, { textContent: state, hidden: !state, className: `badge ${item.removed ? "bad" : "accent"}` });
    brief.textContent = gist(reading(desk.request, item));
  };
  const changed = () => {
    restate();
    desk.save();
  };
  restate();
  /** @param {string} text */
  const write = (text) => {
    if (text === original?.text) delete item.text;
    else item.text = text;
    changed();
  };
  const body = () => [
    !original && roleFields(desk, item),
    moved && Boolean(original?.images || original?.reasoning) && h("p", { class: "notice" }, "A moved message is sent as a new one, without its images or reasoning."),
    named("text", textBox(`Text of message ${number}`, message.text, write)),
    message.role === "assistant" && callFields(desk, item, changed),
  ];
  const heading = [h("span", { class: "dbg-index num dim" }, !item.removed && number), role(message.role), original && original.kind !== "reply" && h("span", { class: "dim" }, original.tool || original.kind), brief, mark];
  const card = fold(heading, body, desk.opened.has(item) && !item.removed);
  card.addEventListener("toggle", () => (card.open ? desk.opened.add(item) : desk.opened.delete(item)));
  const tools = h(
    "div",
    { class: "dbg-tools", role: "group", "aria-label": item.removed ? "Removed message" : `Message ${number}` },
    named("up", iconButton("up", "Move up", () => desk.move(item, -1))),
    named("down", iconButton("down", "Move down", () => desk.move(item, 1))),
    named("add", iconButton("plus", "Add a message below", () => desk.add(item))),
    named("remove", iconButton(item.removed ? "undo" : "close", item.removed ? "Bring back" : "Remove", () => desk.remove(item))),
  );
  return h("div", { class: `dbg-item${item.removed ? " removed" : ""}`, "data-number": item.removed ? null : number }, card, tools);
}
