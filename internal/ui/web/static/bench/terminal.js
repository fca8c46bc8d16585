// The user's own shell. It runs in the server, and so outlives this panel and the page.

import { socket } from "../lib/api.js";
import { fill, h, toast } from "../lib/dom.js";
import { sequence } from "./keyboard.js";
import { Screen } from "./screen.js";

/** @import { Frame, TerminalInput } from "./types.js" */

const maxPaste = 500_000; // characters, which fit in a message however JSON spells them

/** @type {import("./bench.js").Panel} */
export function terminal(root, context) {
  /** @type {WebSocket | undefined} */
  let line;
  /** What is typed while the line opens. @type {string[]} */
  let early = [];
  /** @type {Frame | undefined} */
  let latest;
  let timer = 0;

  const input = h("textarea", {
    class: "t-input", rows: 1, "aria-label": "Terminal. Ctrl+. leaves it.", autocomplete: "off", autocapitalize: "off", autocorrect: "off", spellcheck: "false",
    oninput: (event) => event.isComposing || takeText(), oncompositionend: takeText, onfocus: fit, placeholder: " ",
  });
  const screen = new Screen(input);
  const status = h("div", { class: "b-facts row", role: "status", hidden: true });
  const panel = h("div", { class: "t-panel", onkeydown, onpaste, oncopy, onwheel, onmousedown: onmouse, onmousemove: onmouse, onmouseup: onmouse }, screen.element);
  fill(root, panel, status);

  /** @param {TerminalInput} message */
  function send(message) {
    if (line?.readyState === WebSocket.OPEN) line.send(JSON.stringify(message));
    else if (line) early.push(JSON.stringify(message));
  }

  function connect() {
    early = [];
    const own = (line = socket("/terminal", { dir: context.project }));
    let [fresh, ending] = [true, "The connection to the terminal is lost."];
    own.onopen = () => early.splice(0).forEach((message) => own.send(message));
    own.onmessage = ({ data }) => {
      /** @type {Frame | {error: string}} */
      const frame = JSON.parse(data);
      if ("error" in frame) return void (ending = frame.error);
      if (frame.ending) ending = `The shell has ended: ${frame.ending}.`;
      if (fresh) screen.clear();
      [fresh, latest, status.hidden] = [false, frame, true];
      screen.paint(frame);
      requestAnimationFrame(() => send({ painted: true }));
    };
    own.onclose = () => {
      if (line !== own) return;
      line = undefined;
      const again = h("button", { type: "button", onclick: () => (line ?? connect(), input.focus()) }, latest?.ending ? "Start a new shell" : "Try again");
      fill(status, h("span", { class: "grow" }, ending), again).hidden = false;
    };
    fit();
  }

  /** Of several pages, the one that was last used sets the size. */
  function fit() {
    const { size } = screen;
    const [red] = getComputedStyle(screen.element).color.match(/\d+/) ?? [];
    if (size) send({ size, dark: Number(red) > 127 });
  }

  /** @param {TerminalInput} message */
  function type(message) {
    send(message);
    screen.toEnd();
  }

  function takeText() {
    if (input.value) type({ keys: input.value });
    input.value = "";
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    event.stopPropagation(); // the page's own shortcuts are keys like any other here
    const { key, code, ctrlKey, shiftKey, metaKey } = event;
    if (event.isComposing || event.keyCode === 229 || ["Control", "Shift", "Alt", "Meta"].includes(key)) return;
    const keys = sequence(event, latest?.cursor_keys);
    if (code === "KeyC" && (ctrlKey || metaKey) && (screen.selected || shiftKey)) {
      document.execCommand("copy");
      input.focus({ preventScroll: true });
    } else if (ctrlKey && key === ".") document.getElementById("bench-tab-terminal")?.focus();
    else if (shiftKey && key.startsWith("Page")) screen.element.scrollBy(0, screen.element.clientHeight * (key === "PageUp" ? -0.9 : 0.9));
    else if (!line && key === "Enter") connect();
    else {
      input.focus({ preventScroll: true });
      if (!keys) return;
      type({ keys });
    }
    event.preventDefault();
  }

  /** @param {ClipboardEvent} event */
  function onpaste(event) {
    event.preventDefault();
    const paste = event.clipboardData?.getData("text/plain") ?? "";
    if (paste.length > maxPaste) toast(new Error(`Nothing was pasted: the terminal takes ${maxPaste.toLocaleString("en")} characters at once.`));
    else type({ paste });
  }

  /** @param {ClipboardEvent} event */
  function oncopy(event) {
    if (!screen.selected) return;
    event.preventDefault();
    event.clipboardData?.setData("text/plain", screen.selected);
  }

  /** @param {MouseEvent} event @param {number} button */
  function report(event, button) {
    send({ keys: `\x1b[<${button + (event.altKey ? 8 : 0) + (event.ctrlKey ? 16 : 0)};${screen.place(event).join(";")}${event.type === "mouseup" ? "m" : "M"}` });
  }

  /** The mouse selects text, unless a program has asked for it and Shift is up. @param {MouseEvent} event */
  function onmouse(event) {
    const reported = latest?.mouse && !event.shiftKey;
    if (event.type === "mousemove") return void (reported && latest?.drag && event.buttons === 1 && report(event, 32));
    if (reported) {
      event.preventDefault();
      report(event, event.button);
    }
    if (event.type === "mouseup" && (reported || !screen.selected)) input.focus({ preventScroll: true });
  }

  let turned = 0; // pixels of the wheel that have not yet made a step
  /** @param {WheelEvent} event */
  function onwheel(event) {
    if (event.ctrlKey || !(latest?.mouse || latest?.full_screen)) return;
    event.preventDefault();
    for (turned += event.deltaY; Math.abs(turned) >= 40; turned -= Math.sign(turned) * 40) {
      if (latest.mouse) report(event, turned < 0 ? 64 : 65);
      else send({ keys: sequence({ key: turned < 0 ? "ArrowUp" : "ArrowDown" }, latest.cursor_keys) });
    }
  }

  const resizes = new ResizeObserver(() => {
    clearTimeout(timer);
    timer = setTimeout(() => (fit(), screen.toEnd()), 50);
  });
  resizes.observe(screen.element);
  return {
    show: () => void (line ?? connect()),
    focus: () => input.focus(),
    dispose() {
      resizes.disconnect();
      clearTimeout(timer);
      line?.close();
    },
  };
}
