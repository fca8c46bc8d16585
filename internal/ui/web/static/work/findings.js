// What follows the first line of an edit's result: the errors that it brought, warnings, and the work of hooks.

import { h, icon } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { linkPaths } from "../lib/paths.js";
import { Step, plain } from "./step.js";

// These are the words of agent/afteredit. What they do not match is shown as a warning.
const errorList = /\nYour edits have introduced (\d+) errors?:\n([^]*)/;
const hookChange = /\n`(.+)` changed (.+):((?:\n(?:[-+@\\].*|\[\d+ more lines\]))+)/g;

/** A formatter's changes are many and routine, so they are folded, and come last. @param {string} result @param {import("./step.js").OpenFile} openFile */
export function findings(result, openFile) {
  const hooks = [...result.matchAll(hookChange)];
  const rest = result.replace(hookChange, "");
  const [, count, errors] = errorList.exec(rest) ?? [];
  const warning = rest.replace(errorList, "").split("\n").slice(1).join("\n");
  return {
    urgent: Boolean(errors || warning),
    badge: errors && h("span", { class: "badge bad" }, counted(Number(count), "error")),
    faults: () => [errors && linkPaths(h("p", { class: "notice bad words mono errors" }, errors), openFile), plain(warning, "warn")],
    hooks: () => hooks.map(([, command, path, diff]) =>
      new Step().title(icon("edit"), "hook", h("code", { title: command }, command), h("span", { class: "clip" }, path)).holds(() => plain(diff.slice(1))).element),
  };
}
