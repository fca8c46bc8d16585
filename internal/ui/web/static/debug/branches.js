// Choosing the branch to look at, and going to it.
import { h, icon } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { journal } from "./journal.js";

/** @typedef {import("./types.js").Branch} Branch */

/** Finds a round that is not on the present branch. @param {import("./types.js").Trace} trace @param {number} entry */
export async function branchWithRound({ session, branches }, entry) {
  for (const branch of branches) {
    if (branch.current || entry <= branch.from || entry > branch.last) continue;
    const { turns } = await journal(session, branch.last).trace();
    if (turns.some((turn) => turn.rounds.some((round) => round.entry === entry))) return branch;
  }
}

/** The nearest branch without edits that a branch descends from. @param {Branch[]} branches @param {Branch} branch */
function originalOf(branches, branch) {
  while (branch.edited && branch.from) branch = branches[branch.parent];
  return branch;
}

/** @param {import("./types.js").Trace} trace @param {(at: number) => void} look with 0 for the present one @param {(entry: number) => void} go */
export function branchBar({ branches, at, edited }, look, go) {
  if (branches.length === 1 && branches[0].last === at) return [];
  const shown = branches.find((branch) => branch.last === at);
  const options = branches.map((branch, i) => {
    const marks = [branch.current && "current", branch.edited && "edited", counted(branch.rounds, "round")].filter(Boolean).join(", ");
    return h("option", { value: branch.current ? 0 : branch.last, selected: branch === shown }, `Branch ${i + 1} (${marks}): ${branch.title}`);
  });
  if (!shown) options.push(h("option", { value: at, selected: true }, `Up to entry ${at}`)); // an old address of a branch that has grown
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
