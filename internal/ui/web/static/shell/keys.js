import { dialog, h } from "../lib/dom.js";

/** @typedef {{code: string, about: string, run: () => unknown}} Shortcut `code` is that of the key which goes with the modifier */

// On a Mac, Option alone types characters.
const mac = navigator.userAgent.includes("Mac");
const modifier = mac ? "Ctrl+Option" : "Alt";

/** @param {string} code */
export function chord(code) {
  return `${modifier}+${code.replace(/^(Key|Digit)/, "").replace("Slash", "/")}`;
}

/** @param {Shortcut[]} shortcuts */
export function listen(shortcuts) {
  window.addEventListener("keydown", (event) => {
    const shortcut = shortcuts.find(({ code }) => code === event.code);
    if (!shortcut || !event.altKey || event.ctrlKey !== mac || event.shiftKey || event.metaKey || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    if (!event.repeat) shortcut.run();
  });
}

/** @param {Shortcut[]} shortcuts */
export function showKeys(shortcuts) {
  /** @param {string} title @param {string[][]} keys */
  const group = (title, keys) => h("section", null, h("h3", null, title), keys.map(([key, about]) => h("div", { class: "row" }, h("span", { class: "grow" }, about), h("kbd", null, key))));
  const writing = [
    ["Enter", "Send, or steer the running task"],
    ["Alt+Enter", "Send when the task has ended"],
    ["Shift+Enter", "New line"],
    ["Esc", "Stop the task"],
    ["↑ ↓", "Earlier messages"],
    ["/", "Commands"],
    ["@", "Files and symbols"],
    ["!", "Run a command"],
    ["Tab", "Complete, or reach an approval's buttons"],
  ];
  const terminal = [
    ["Ctrl+.", "Leave it, to use the other shortcuts"],
    ["Ctrl+C", "Copy the selection, or else interrupt"],
    [mac ? "Cmd+V" : "Ctrl+Shift+V", "Paste"],
    ["Shift+PgUp PgDn", "Scroll"],
    ["Shift+drag", "Select, if a program has the mouse"],
  ];
  const anywhere = shortcuts.map(({ code, about }) => [chord(code), about]);
  const groups = [group("Anywhere", anywhere), group("In a message", writing), group("In the terminal", terminal)];
  dialog("Keyboard shortcuts", h("div", { class: "keys" }, groups)).classList.add("wide");
}
