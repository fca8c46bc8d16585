// Why a result ranks where it does.

import { h } from "../lib/dom.js";

/** @import { Result, Share } from "../lib/types.js" */

/** The arms by name: what to call each, and what it goes by. */
const arms = {
  chunks: ["Lines", "BM25 on the file's best piece"],
  files: ["File", "BM25 on the whole file"],
  names: ["Names", "BM25 on the names that it defines"],
  paths: ["Path", "BM25 on its path"],
  vectors: ["Meaning", "The nearness of its vectors"],
};

const firstFew = 7;

/** @param {number} n */
const signed = (n) => (n < 0 ? "−" : "+") + Math.abs(n).toFixed(2);

/** @param {Share[]} shares */
const sum = (shares) => shares.reduce((total, { share }) => total + share, 0);

/** @param {string} title @param {Share[]} shares the greatest first @param {number} scale the share that fills a bar */
function bars(title, shares, scale) {
  if (!shares.length) return null;
  /** @param {Share[]} some */
  const list = (some) => h("ul", null, some.map(({ name, label, share }) => {
    const bar = h("i", { class: share < 0 ? "bad" : null });
    bar.style.width = `${(100 * Math.abs(share)) / scale}%`;
    return h("li", { title: `${label} (${name})` }, h("span", { class: "clip" }, label), h("span", { class: "s-bar" }, bar), h("span", { class: "num" }, signed(share)));
  }));
  const rest = shares.slice(firstFew);
  return h("section", { class: "s-shares" },
    h("h3", { class: "row" }, h("span", { class: "grow" }, title), h("span", { class: "num" }, signed(sum(shares)))),
    list(shares.slice(0, firstFew)),
    rest.length > 0 && h("details", null, h("summary", { class: "dim" }, `${rest.length} more, together ${signed(sum(rest))}`), list(rest)));
}

/** The answer to a question such as "who calls X" is resolved, and has no ranks to show. @param {string} relation */
function related(relation) {
  return h("section", { class: "s-why stack" },
    h("h2", null, `Why it is a ${relation}`),
    h("p", { class: "dim" }, relation.startsWith("possible")
      ? "The name is the same, but the code does not settle which definition it means. Such lines follow the certain ones."
      : "Scopes, imports and declared types link this line to the name that you asked about."));
}

/** @param {Result} result @param {number} place from 1 */
export function why(result, place) {
  if (result.relation) return related(result.relation);
  const scale = Math.abs(result.features[0]?.share ?? 1);
  /** @param {string} prefix */
  const of = (prefix) => result.features.filter(({ name }) => name.startsWith(prefix));
  return h("section", { class: "s-why stack" },
    h("h2", null, `Why it is number ${place}`),
    h("p", { class: "dim" }, "Each arm of the search ranks files in its own way. ",
      result.features.length ? "Features then score the best." : "The reranker is off, so those ranks alone decide."),
    h("dl", { class: "s-arms" }, Object.entries(arms).map(([arm, [name, about]]) =>
      h("div", { title: about }, h("dt", null, name), result.arms[arm] ? h("dd", null, `#${result.arms[arm]}`) : h("dd", { class: "dim", title: "Not among this arm's files" }, "none")))),
    h("div", { class: "s-features" }, bars("For the file", of("file."), scale), bars("For these lines", of("piece."), scale)));
}
