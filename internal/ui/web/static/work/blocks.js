// The parts of a conversation that never change once shown.

import { h, icon, withCode } from "../lib/dom.js";
import { cost, counted, traffic } from "../lib/format.js";
import { picture } from "./attachments.js";
import { Step, lineCounts, markup, placeLink, visible } from "./step.js";
import { verdict } from "./tools.js";

/** @import { Done, Output, Said } from "../lib/types.js" */
/** @import { OpenFile } from "./step.js" */

/** @param {Omit<Said, "type">} said @param {string} [note] */
export function message({ text, images = [], files = [] }, note = "") {
  return h(
    "div",
    { class: "said" },
    h("span", { class: "unseen" }, "You: "),
    h("div", { class: "words" }, text),
    images.length > 0 && h("div", { class: "row wrap" }, images.map(picture)),
    files.map(({ name, text }) => new Step().title(icon("file"), "attached", name, counted(text.trimEnd().split("\n").length, "line")).holds(() => h("pre", { class: "plain", tabindex: 0 }, visible(text))).element),
    note && h("span", { class: "dim" }, note),
  );
}

/** The statuses that are no failure. @type {Record<string, [words: string, tone: string, mark: Parameters<typeof icon>[0]]>} */
const endings = {
  completed: ["Done", "good", "check"],
  unverified: ["Done, unverified", "warn", "check"],
  awaiting_answers: ["Waiting for your answer", "warn", "circle"],
  interrupted: ["Stopped", "warn", "stop"],
};

/** The line that ends a task. @param {Done} done @param {OpenFile} openFile */
export function closing(done, openFile) {
  const changes = done.changes ?? [];
  const [status, tone, mark] = endings[done.status] ?? [done.status.replaceAll("_", " "), "bad", "close"];
  const [tests, testTone] = done.test && (done.test.status !== "not_run" || changes.length > 0) ? verdict(done.test) : [];
  const shown = changes.toSorted((a, b) => Number(Boolean(a.category)) - Number(Boolean(b.category))).slice(0, 3); // the project's files first
  return h(
    "div",
    { class: "closing", "data-status": done.status },
    h("strong", { class: `row ${tone}` }, icon(mark), h("span", null, status)),
    shown.map(({ path, kind, category, added, removed }) =>
      h("span", { class: "row" }, kind === "deleted" ? h("s", { class: "mono" }, path) : category ? h("span", { class: "mono" }, path) : h("button", { class: "link mono", onclick: () => openFile(path) }, path), lineCounts(added, removed)),
    ),
    changes.length > shown.length && h("span", null, `and ${counted(changes.length - shown.length, changes.some(({ category }) => category) ? "more change" : "more file")}`),
    tests && h("span", { class: testTone }, `${done.test?.check ? "check" : "tests"} ${tests}`),
    done.usage.input_tokens > 0 && h("span", { class: "spent" }, [counted(done.turns, "round"), `${traffic(done.usage)} tokens`, cost(done.usage)].filter(Boolean).join(" · ")),
    (tone === "bad" || done.status === "unverified") && done.reason && h("p", { class: `${tone} reason` }, withCode(done.reason)),
  );
}

/** What a /command has to show. @param {Output} event @param {OpenFile} openFile */
export function output(event, openFile) {
  const { title, text, rows, columns } = event;
  const parts = [
    text && h("p", { class: "words" }, event.failed ? withCode(text) : text),
    markup(event.html),
    rows && table(columns, rows),
    markup(event.diff_html),
    ...(event.results ?? []).map((result, at) => h("div", { class: "result" }, placeLink(result, openFile), markup(event.results_html?.[at]))),
  ];
  if (event.failed) return h("div", { class: "output notice bad stack", role: "alert" }, title && h("h3", null, title), parts);
  if (!title) return h("div", { class: "output stack" }, parts);
  return h("section", { class: "output card" }, h("header", null, h("h3", null, title)), h("div", { class: "body stack" }, parts));
}

/** @param {string[] | undefined} columns @param {string[][]} rows */
function table(columns, rows) {
  /** @param {number} at */
  const kind = (at) => (rows.every((row) => /^[~>$]?[\d.,]*[kM%]?$/.test(row[at] ?? "")) ? "num" : rows.every((row) => /^[█-▏]*$/.test(row[at] ?? "")) ? "accent" : null);
  const kinds = (columns ?? rows[0] ?? []).map((_, at) => kind(at));
  const head = columns && h("thead", null, h("tr", null, columns.map((name, at) => h("th", { class: kinds[at] }, name))));
  const body = rows.map((row) => h("tr", null, row.map((cell, at) => h("td", { class: kinds[at] }, cell))));
  return h("div", { class: "rows" }, h("table", { class: "table" }, head, h("tbody", null, body)));
}
