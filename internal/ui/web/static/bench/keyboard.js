// What xterm sends for a key. Plain characters are not here: they come as text, so that input methods work.

const mac = navigator.userAgent.includes("Mac");

/** @type {Record<string, string>} */
const lettered = { ArrowUp: "A", ArrowDown: "B", ArrowRight: "C", ArrowLeft: "D", Home: "H", End: "F", F1: "P", F2: "Q", F3: "R", F4: "S" };
/** @type {Record<string, number>} */
const numbered = { Insert: 2, Delete: 3, PageUp: 5, PageDown: 6, F5: 15, F6: 17, F7: 18, F8: 19, F9: 20, F10: 21, F11: 23, F12: 24 };
/** @type {Record<string, string>} */
const controls = { Enter: "\r", Tab: "\t", Escape: "\x1b", Backspace: "\x7f" };
/** With Ctrl. @type {Record<string, string>} */
const controlled = { Backspace: "\b", " ": "\0", 2: "\0", 6: "\x1e", "/": "\x1f", "-": "\x1f" };

/**
 * @param {Pick<KeyboardEvent, "key"> & Partial<KeyboardEvent>} event
 * @param {boolean} [cursorKeys] the program has asked for the other form of the arrows
 * @returns {string | undefined} nothing for a key that is the browser's, or that types text
 */
export function sequence(event, cursorKeys) {
  const { key, code = "", shiftKey, altKey, ctrlKey, metaKey } = event;
  if (metaKey || event.getModifierState?.("AltGraph") || (shiftKey && ["Insert", "PageUp", "PageDown"].includes(key))) return;
  const modifiers = 1 + (shiftKey ? 1 : 0) + (altKey ? 2 : 0) + (ctrlKey ? 4 : 0);
  if (key in lettered) return (modifiers > 1 ? `\x1b[1;${modifiers}` : cursorKeys || key[0] === "F" ? "\x1bO" : "\x1b[") + lettered[key];
  if (key in numbered) return `\x1b[${numbered[key]}${modifiers > 1 ? `;${modifiers}` : ""}~`;
  if (key === "Tab" && shiftKey) return "\x1b[Z";
  const alt = altKey ? "\x1b" : "";
  if (ctrlKey && key in controlled) return alt + controlled[key];
  if (key in controls) return alt + controls[key];
  if (key.length > 1) return;
  if (!ctrlKey) return altKey && !mac ? alt + key : undefined; // on a Mac, Option types characters
  const latin = key > "~" ? code.replace("Key", "") : key; // as Ctrl+C on a Cyrillic keyboard
  if (/^[@[-_]$/.test(latin) || (/^[a-z]$/i.test(latin) && !shiftKey)) return alt + String.fromCharCode(latin.charCodeAt(0) & 31);
}
