// What the session's latest task has changed, and taking it back.

import { get, post } from "../lib/api.js";
import { dialog, fill, h, icon, iconButton, reason, rendered } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { refresher } from "../lib/refresh.js";

/** @import { Changes, FileChange, Outcome } from "../lib/types.js" */
/** @typedef {{path: string, kind?: string, category?: string, reason: string}} Remark a file that undo leaves, or one in conflict */

/** @param {{added: number, removed: number}} lines */
function tally({ added, removed }) {
  return h("span", { class: "b-tally mono" }, added > 0 && h("span", { class: "good" }, `+${added}`), removed > 0 && h("span", { class: "bad" }, `−${removed}`));
}

/** @type {import("./bench.js").Panel} */
export function changes(root, context, badge) {
  /** @type {Changes} */
  let shown = { files: [], left: [] };
  /** The cards by what they show, so that one that has not changed keeps its state. @type {Map<string, HTMLElement>} */
  let cards = new Map();
  const title = h("span", { class: "row grow" });
  const undo = h("button", { type: "button", onclick: confirm }, icon("undo"), "Undo");
  const toolbar = h("div", { class: "toolbar", hidden: true }, title, undo);
  const outcome = h("div", { role: "status" });
  const files = h("div", { class: "stack" });
  const rest = h("div");
  fill(root, toolbar, h("div", { class: "b-scroll b-changes" }, outcome, files, rest));

  /** @param {Remark[]} remarks */
  const listed = (remarks) => h("ul", null, remarks.map(({ path, kind, category, reason }) => {
    const gone = kind === "deleted" || reason === "removed" || Boolean(category) || path.startsWith("git ") || path.endsWith("/");
    return h("li", null, gone ? h("span", { class: "mono" }, path) : h("button", { type: "button", class: "link mono", onclick: () => context.openFile(path) }, path), `: ${reason}`);
  }));

  /** @param {FileChange} file @param {boolean} open */
  function card(file, open) {
    const body = h("div", { onclick: (event) => exists && event.target.matches(".m-number + [data-line]") && context.openFile(file.path, Number(event.target.dataset.line)) });
    const exists = file.kind !== "deleted";
    const draw = () => body.firstChild ?? fill(body, file.html && rendered(file.html), file.note && h("p", { class: "dim" }, file.note));
    const first = () => Number(/** @type {HTMLElement | null} */ (body.querySelector(".m-added .m-number + [data-line]"))?.dataset.line) || undefined;
    if (open) draw();
    return h("details", { class: "card b-file", open, ontoggle: draw },
      h("summary", { class: "row" }, icon("chevron"), h("span", { class: "mono clip", title: file.path }, file.path),
        file.kind !== "modified" && h("span", { class: `badge ${exists ? "good" : "bad"}` }, file.kind), h("span", { class: "grow" }), tally(file),
        exists && iconButton("file", `Open ${file.path}`, () => context.openFile(file.path, first()))),
      body);
  }

  /** @param {Changes} latest */
  function draw(latest) {
    shown = latest;
    const earlier = cards;
    cards = new Map(latest.files.map((file, i) => {
      const key = JSON.stringify(file);
      return [key, earlier.get(key) ?? card(file, i < 20 && file.kind !== "deleted" && file.added + file.removed <= 500)];
    }));
    for (const [key, element] of earlier) if (!cards.has(key)) element.remove();
    [...cards.values()].forEach((element, i) => files.children[i] === element || files.insertBefore(element, files.children[i] ?? null));
    /** @param {"added" | "removed"} kind */
    const sum = (kind) => latest.files.reduce((total, file) => total + file[kind], 0);
    fill(title, h("span", { class: "clip", title: latest.title }, latest.title), latest.undone && h("span", { class: "badge warn" }, "undone"),
      h("span", { class: "grow" }), tally({ added: sum("added"), removed: sum("removed") }));
    const others = (latest.others ?? []).map(({ path, kind, category, detail }) => ({ path, category, reason: [kind, detail].filter(Boolean).join(", ") }));
    fill(rest, others.length > 0 && h("div", { class: "b-remark dim" }, "Also changed:", listed(others)),
      latest.left.length > 0 && h("div", { class: "b-remark dim" }, "Also changed, and beyond undo:", listed(latest.left)),
      !latest.id && h("p", { class: "empty" }, "No task of this session has changed a file. Changes show here as they are made."));
    toolbar.hidden = !latest.id;
    badge(latest.undone ? "" : String(new Set(latest.files.map(({ path }) => path)).size || ""));
    allow();
  }

  function allow() {
    undo.disabled = context.state.busy || Boolean(shown.undone);
    undo.title = context.state.busy ? "Wait for the running work, or stop it" : "Take back this task's changes";
  }

  function confirm() {
    const { id, title } = shown;
    const asking = dialog("Undo this task?",
      h("p", null, `“${title}” changed ${counted(new Set(shown.files.map(({ path }) => path)).size, "file")}. Your own changes stay; if one is in the way, nothing is changed.`),
      h("div", { class: "row" }, h("span", { class: "grow" }), h("button", { type: "button", onclick: () => asking.close() }, "Cancel"),
        h("button", { type: "button", class: "primary", autofocus: true, onclick: () => (asking.close(), takeBack(id)) }, "Undo the changes")));
  }

  /** @param {string | undefined} task */
  async function takeBack(task) {
    undo.disabled = true;
    try {
      /** @type {Outcome} */
      const { title, files, left, conflicts, redo } = await post(`/chats/${context.chat}/undo`, { task });
      if (conflicts?.length) tell("bad", "Nothing was undone, as other changes are in the way. Set these aside, and try again:", listed(conflicts));
      else tell(left?.length ? "warn" : "good", `Undid “${title}”:`, restored(files, left),
        redo && h("button", { type: "button", onclick: () => bringBack(task) }, "Redo"));
    } catch (error) {
      tell("bad", reason(error));
    }
    allow();
    reload.ask();
  }

  /** @param {string | undefined} task */
  async function bringBack(task) {
    try {
      /** @type {Outcome} */
      const { title, files, left } = await post(`/chats/${context.chat}/redo`, { task });
      tell(left?.length ? "warn" : "good", `Redid “${title}”:`, restored(files, left));
    } catch (error) {
      tell("bad", reason(error));
    }
    reload.ask();
  }

  /** @param {Outcome["files"]} files @param {Outcome["left"]} left */
  function restored(files, left) {
    return listed([...(files ?? []).map(({ path, category, action }) => ({ path, category, reason: action })), ...(left ?? [])]);
  }

  /** @param {string} tone @param {import("../lib/dom.js").Child[]} words */
  function tell(tone, ...words) {
    const dismiss = iconButton("close", "Dismiss", () => fill(outcome));
    fill(outcome, h("div", { class: `b-remark b-outcome b-${tone}` }, h("div", { class: "grow" }, ...words), dismiss));
    dismiss.focus(); // the button that had it may now be disabled
  }

  const reload = refresher(async (signal) => draw(await get(`/chats/${context.chat}/changes`, undefined, signal)),
    (error) => fill(rest, h("p", { class: "notice bad", role: "alert" }, reason(error))), 300);
  let busy = context.state.busy;
  context.subscribe((event) => {
    const { type } = event.type === "nested" ? event.event : event;
    if (type === "start" && event.type === type) fill(outcome);
    if (["tool_result", "test_result", "done", "output", "reset"].includes(type) || busy !== context.state.busy) reload.ask();
    busy = context.state.busy;
    if (type === "state") allow();
  });
  window.addEventListener("focus", reload.ask); // lode undo may have run elsewhere
  reload.ask();
  return { show: reload.ask, dispose: () => (reload.stop(), window.removeEventListener("focus", reload.ask)) };
}
