// Editing a request, to run it on a branch of its own.
import { fill, h, icon, reason } from "../lib/dom.js";
import { displaced, editBody, isEdited, loadDraft, reading, saveDraft, untouched } from "./draft.js";
import { editCard, textBox } from "./editcard.js";
import { role } from "./message.js";
import { badge, failure, fold } from "./parts.js";

/** @typedef {import("./draft.js").Item} Item */

/**
 * @param {HTMLElement} root
 * @param {{session: string, title: string, request: import("./types.js").Request, send: (body: object) => Promise<void>, close: () => void}} options
 */
export function showEditor(root, { session, title, request, send, close }) {
  let draft = loadDraft(session, request);
  /** What Reset put aside, until the next edit. @type {typeof draft | undefined} */
  let discarded;
  let sending = false;
  const list = h("div", { class: "dbg-list" });
  const problem = h("div", { hidden: true });
  const unsaved = h("p", { class: "notice", hidden: true }, "These edits are too large for the browser to store, so a reload would lose them.");
  const reset = h("button", { type: "button", class: "quiet", "data-action": "reset", onclick: toggleReset });

  /** @type {import("./editcard.js").Desk} */
  const desk = {
    request,
    opened: new Set(draft.items.filter((item, i) => item.text !== undefined || item.calls || i === draft.items.length - 1)),
    save() {
      unsaved.hidden = saveDraft(session, request, draft);
      if (isEdited(draft)) discarded = undefined;
      reset.textContent = discarded ? "Bring back my edits" : "Reset";
      reset.disabled = !discarded && !isEdited(draft);
    },
    redraw(item, action) {
      draw();
      /** @type {HTMLElement | null} */
      const control = list.children[draft.items.indexOf(item)].querySelector(`[data-action="${action}"]`);
      control?.focus();
    },
    move(item, by) {
      const from = draft.items.indexOf(item);
      if (!draft.items[from + by]) return;
      draft.items.splice(from + by, 0, ...draft.items.splice(from, 1));
      item.moved = true;
      desk.redraw(item, by < 0 ? "up" : "down");
    },
    remove(item) {
      const removed = !item.removed;
      const at = draft.items.indexOf(item);
      item.removed = removed;
      // A result cannot be sent without its call.
      const { calls = [] } = reading(request, item);
      for (const later of draft.items.slice(at + 1)) {
        const { role, call_id = "" } = reading(request, later);
        if (role === "assistant") break;
        if (role === "tool" && calls.some((call) => call.id === call_id)) later.removed = removed;
      }
      if (item.index === undefined && !item.text && !item.calls) {
        draft.items.splice(at, 1);
        if (draft.items.length) desk.redraw(draft.items[Math.max(0, at - 1)], "add");
      } else desk.redraw(item, "remove");
    },
    add(after) {
      const item = { role: "user", text: "" };
      draft.items.splice(draft.items.indexOf(after) + 1, 0, item);
      desk.opened.add(item);
      desk.redraw(item, "text");
    },
  };

  const system = h("div");
  function drawSystem() {
    const mark = Object.assign(badge("changed", "accent"), { hidden: draft.system === undefined });
    /** @param {string} text */
    const write = (text) => {
      draft.system = text === request.system ? undefined : text;
      mark.hidden = draft.system === undefined;
      desk.save();
    };
    const heading = [h("span", { class: "dbg-index" }), role("system"), h("span", { class: "grow" }), mark];
    fill(system, fold(heading, () => textBox("System prompt", draft.system ?? request.system, write), draft.system !== undefined));
  }

  function draw() {
    const moved = displaced(draft);
    let number = 0;
    fill(list, draft.items.map((item) => editCard(desk, item, item.removed ? 0 : ++number, moved.has(item))));
    desk.save();
  }

  function toggleReset() {
    [draft, discarded] = discarded ? [discarded, undefined] : [untouched(request), draft];
    drawSystem();
    draw();
  }

  /** Shows an error at the message that it names, or else above the buttons. @param {unknown} error */
  function complain(error) {
    const number = Number(/\bmessage (\d+)/i.exec(reason(error))?.[1]);
    const item = draft.items.filter((item) => !item.removed)[number - 1];
    if (!item) {
      fill(problem, failure(error)).hidden = false;
      return;
    }
    desk.opened.add(item);
    desk.redraw(item, "text");
    const card = list.children[draft.items.indexOf(item)];
    card.classList.add("wrong");
    card.querySelector(".body")?.prepend(failure(error));
    card.scrollIntoView({ block: "nearest" });
  }

  /** @param {boolean} run */
  async function submit(run) {
    if (sending) return;
    sending = true;
    problem.hidden = true;
    await send({ ...editBody(request, draft), run }).catch(complain);
    sending = false;
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.key === "Escape") close();
    else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit(false);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  const append = h("button", { type: "button", "data-action": "append", onclick: () => desk.add(draft.items[draft.items.length - 1]) }, icon("plus"), "Add a message");
  const panel = h("div", { class: "dbg-panel stack" }, h("div", { class: "dbg-list" }, system, list), h("div", null, append));
  const head = h(
    "header",
    { class: "dbg-head" },
    h("div", { class: "row" }, h("h2", { class: "grow" }, `Edit ${title}`), reset, h("button", { type: "button", "data-action": "close", title: "Your edits are kept (Esc)", onclick: close }, "Close")),
  );
  const foot = h(
    "footer",
    { class: "dbg-foot stack" },
    problem,
    unsaved,
    h(
      "div",
      { class: "row wrap" },
      h("button", { type: "button", class: "primary", "data-action": "step-edit", title: "Ctrl+Enter", onclick: () => submit(false) }, "Step on a new branch"),
      h("button", { type: "button", "data-action": "run-edit", onclick: () => submit(true) }, "Run to the end"),
      h("span", { class: "dim" }, "Its tools ask first. Files are as they are now."),
    ),
  );
  drawSystem();
  draw();
  fill(root, h("section", { class: "dbg-editor", "aria-label": `Edit ${title}`, onkeydown }, head, panel, foot));
  panel.scrollTop = panel.scrollHeight;
  [...list.querySelectorAll("textarea")].at(-1)?.focus();
}
