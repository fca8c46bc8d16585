// The bytes of a request, and whether they are those that were sent.
import { h, icon } from "../lib/dom.js";
import { badge, copy, facts, figure } from "./parts.js";

/** @typedef {import("./types.js").Wire} Wire */

/** Characters; laying out more as one text stalls the page. */
const SHOWN = 300_000;

/** @type {Record<string, [label: string, tone: string]>} */
const checks = {
  exact: ["Hash matches", "good"],
  differs: ["Cannot be reproduced", "bad"],
  unrecorded: ["No hash stored", "warn"],
  unsent: ["Not sent yet", ""],
};

/** @param {Wire} wire */
export function checkBadge(wire) {
  const [label, tone] = checks[wire.check] ?? [wire.check, "warn"];
  return badge(label, `dbg-check ${tone}`, wire.note);
}

/** @param {string} name @param {string} text */
function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {Wire} wire @param {string} name of the file to download */
export function wirePane(wire, name) {
  const { body } = wire;
  const about = [
    h("p", { class: `notice ${checks[wire.check]?.[1] || "plain"}` }, wire.note),
    facts([
      ["Sent to", wire.address],
      ["Format", wire.format],
      ["Model", wire.model],
      ["Size as sent", wire.bytes && `${figure(wire.bytes)} bytes`],
      ["Stored SHA-256", wire.sha256 && h("code", null, wire.sha256)],
    ]),
  ];
  if (!body) return about;

  const text = h("pre", { class: "dbg-block dbg-wire" });
  const cut = h("p", { class: "dim" }, `The first ${figure(SHOWN)} characters are shown. Copy and Download give all of them.`);
  const indent = h("input", { type: "checkbox", onchange: () => show() });
  const show = () => {
    const whole = indent.checked ? JSON.stringify(JSON.parse(body), null, 2) : body;
    text.textContent = whole.slice(0, SHOWN);
    cut.hidden = whole.length <= SHOWN;
  };
  show();
  const actions = h(
    "div",
    { class: "row wrap" },
    h("button", { type: "button", onclick: () => copy(body) }, icon("copy"), "Copy"),
    h("button", { type: "button", "data-action": "download", onclick: () => download(name, body) }, icon("down"), "Download"),
    h("label", { class: "row dim" }, indent, "Indent for reading"),
  );
  return [...about, actions, cut, text];
}
