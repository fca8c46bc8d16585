import { get } from "../lib/api.js";
import { dialog, h, icon } from "../lib/dom.js";
import { ago } from "../lib/format.js";

/** @typedef {import("../lib/types.js").Limb} Branch */

/** Going to the end of a branch starts another in the journal, which is shown as more of the same. @param {string} session @returns {Promise<Branch[]>} */
export async function branchesOf(session) {
  /** @type {Branch[]} */
  const joined = [];
  for (const branch of (await get(`/sessions/${session}`)).branches) {
    const earlier = !branch.edit && joined.find(({ last }) => last === branch.from);
    if (earlier) Object.assign(earlier, { last: branch.last, current: branch.current, turns: [...(earlier.turns ?? []), ...(branch.turns ?? [])] });
    else joined.push(branch);
  }
  return joined;
}

/** Shows every message of a session, by branch. @param {string} session @param {(entry: number, files: boolean) => void} goTo */
export async function showBranches(session, goTo) {
  const branches = await branchesOf(session);
  const files = h("input", { type: "checkbox" });
  /** @param {string} label @param {number} entry */
  const button = (label, entry) => h("button", { class: "quiet", onclick: () => (box.close(), goTo(entry, files.checked)) }, label);
  const cards = branches.map(({ last, current, edit, turns }, at) =>
    h(
      "section",
      { class: "card branch" },
      h("header", null, icon("branch", "dim"), h("h3", { class: "grow" }, `Branch ${at + 1}`), current ? h("span", { class: "badge accent" }, "current") : button("Go to its end", last)),
      edit && h("div", { class: "row" }, h("span", { class: "grow clip", title: edit }, edit)),
      (turns ?? []).map(({ entry, time, title, held }) =>
        h("div", { class: "row" }, h("span", { class: `grow clip ${held ? "" : "dim"}`, title }, title), h("span", { class: "dim" }, ago(time)), button("Branch here", entry)),
      ),
    ),
  );
  const about = h("p", { class: "dim" }, "Branching goes back to before a message, and gives it to you to change. The old branch is kept.");
  const box = dialog("Branches", about, h("label", { class: "row" }, files, "Also put the files back as they were then"), cards);
}
