// A file of the project, as it is now.

import { get } from "../lib/api.js";
import { fill, h, iconButton, reason, rendered } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { refresher } from "../lib/refresh.js";

/** @import { FileView } from "../lib/types.js" */

/** @type {import("./bench.js").Panel} */
export function fileViewer(root, context) {
  let path = "";
  let line = 0; // the one that is marked
  let around = 0; // the one that the shown part holds
  let moved = false;
  let drawn = "";
  let mention = "";

  const address = h("input", { class: "grow mono", name: "file", "aria-label": "Path of the file", placeholder: "path/to/file:line", autocomplete: "off", spellcheck: "false" });
  const attach = iconButton("attach", "Mention in the message", () => context.insert(mention + " "));
  const body = h("div", { class: "b-scroll b-code", tabindex: 0, role: "region", "aria-label": "The file" },
    h("p", { class: "empty" }, "Click a path anywhere in the page, or type one above."));
  const facts = h("div", { class: "b-facts row dim", hidden: true });
  attach.disabled = true;
  fill(root, h("form", { class: "toolbar", onsubmit }, address, attach), body, facts);

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    const [, name, number] = /^(.*?)(?::(\d+)(?:[-:]\d+)?)?$/.exec(address.value.trim()) ?? [];
    if (name) context.openFile(name, Number(number) || undefined);
  }

  /** @param {FileView} file */
  function draw(file) {
    /** @param {number} to @param {string} words */
    const turn = (to, words) => h("button", { type: "button", class: "quiet", onclick: () => (([around, moved] = [to, true]), reload.ask()) }, words);
    const top = body.scrollTop;
    if (drawn !== (drawn = JSON.stringify(file))) {
      if (!file.lines) fill(body, h("p", { class: "empty" }, file.binary ? `${file.path} is a binary file, so there is no text to show.` : `${file.path} is empty.`));
      else fill(body, file.from > 1 && turn(file.from - 1, "Earlier lines"), rendered(file.html), file.to < file.lines && turn(file.to + 1, "Later lines"));
      body.scrollTop = top;
    }
    [mention, attach.disabled, facts.hidden] = [file.mention, false, !file.lines];
    fill(facts, [
      file.to - file.from + 1 < file.lines ? `Lines ${file.from.toLocaleString("en")} to ${file.to.toLocaleString("en")} of ${file.lines.toLocaleString("en")}` : counted(file.lines, "line"),
      file.encoding, file.cut && `${counted(file.cut, "long line")} cut short`, line > file.lines && `there is no line ${line}`,
    ].filter(Boolean).join(" · "));
    /** @param {number} number */
    const row = (number) => body.querySelector(`[data-line="${number}"]`)?.parentElement;
    body.querySelector(".b-marked")?.classList.remove("b-marked");
    row(line)?.classList.add("b-marked");
    if (moved) {
      const target = row(Math.min(around, file.lines));
      body.scrollTop = target ? target.offsetTop - body.clientHeight / 3 : 0;
      moved = false;
    }
  }

  const reload = refresher(async (signal) => {
    const [asked, at] = [path, around];
    const file = await get(`/chats/${context.chat}/file`, { path, line: String(around || 1) }, signal);
    if (asked === path && at === around) draw(file);
  }, (error) => {
    [drawn, attach.disabled, facts.hidden] = ["", true, true];
    fill(body, h("p", { class: "empty", role: "alert" }, reason(error)));
  }, 100);
  context.subscribe((event) => path && !root.hidden && ["tool_result", "done", "output", "reset"].includes(event.type) && reload.ask());

  return {
    show(params) {
      if (params.file) {
        [path, moved] = [params.file, true];
        around = line = Number(params.line) || 0;
        address.value = line ? `${path}:${line}` : path;
      }
      if (path) reload.ask();
    },
    focus: () => (path ? body : address).focus(),
    dispose: reload.stop,
  };
}
