// Choosing the branch to look at, and going to it.
import { h, icon } from "../lib/dom.js";
import { counted } from "../lib/format.js";

/** @typedef {import("./types.js").Branch} Branch */

/** The branch on which an entry was written. @param {Branch[]} branches @param {number} entry */
export function branchOf(branches, entry) {
  return branches.find((branch) => branch.last >= entry);
}

/** A branch, or the one in which it went on after the user came back to its end. @param {Branch[]} branches @param {Branch} branch @returns {Branch} */
function tip(branches, branch) {
  const next = branches.findLast((later) => later.from === branch.last && !later.edited);
  return next ? tip(branches, next) : branch;
}

/** The nearest branch without edits that an edited one descends from. @param {Branch[]} branches @param {Branch | undefined} branch */
function originalOf(branches, branch) {
  while (branch?.edited) branch = branch.from ? branchOf(branches, branch.from) : undefined;
  return branch && tip(branches, branch);
}

/** @param {import("./types.js").Trace} trace @param {(at: number) => void} look with 0 for the present one @param {(entry: number) => void} go */
export function branchBar({ branches, at, edited }, look, go) {
  if (branches.length < 2) return [];
  const shown = branchOf(branches, at);
  const options = branches.map((branch, i) => {
    const marks = [branch.current && "current", branch.edited && "edited", counted(branch.rounds, "round")].filter(Boolean).join(", ");
    return h("option", { value: branch.current ? 0 : branch.last, selected: branch === shown }, `Branch ${i + 1} (${marks}): ${branch.title}`);
  });
  const select = h("select", { class: "grow", "aria-label": "Branch", onchange: (event) => look(Number(event.target.value)) }, options);
  const original = edited && shown?.current ? originalOf(branches, shown) : undefined;
  /** @param {string} words @param {string} label @param {string} action @param {number} entry */
  const offer = (words, label, action, entry) =>
    h("div", { class: "row wrap" }, h("span", { class: "grow dim" }, words), h("button", { type: "button", "data-action": action, title: "Files stay as they are", onclick: () => go(entry) }, label));
  return [
    h("div", { class: "row" }, icon("branch", "dim"), select),
    original && offer("Edited: every tool asks first.", "Back to the original", "original", original.last),
    shown && !shown.current && offer("The conversation is on another branch.", "Go on from this one", "switch", shown.last),
  ];
}
