// The parts of the page around the views, and their sizes and colours.

import { fill, h, iconButton, toast } from "../lib/dom.js";

const themeKey = "lode.v1.theme";

export function themeButton() {
  const themes = ["system", "light", "dark"];
  const { dataset } = document.documentElement;
  dataset.theme = localStorage.getItem(themeKey) ?? themes[0];
  return iconButton("theme", "Switch the theme", () => {
    dataset.theme = themes[(themes.indexOf(dataset.theme ?? "") + 1) % themes.length];
    localStorage.setItem(themeKey, dataset.theme);
    toast(`Theme: ${dataset.theme}`);
  });
}

/** The handle that sets the width of the pane on its right. @param {HTMLElement} pane */
export function divider(pane) {
  const key = "lode.v1.bench";
  const handle = h("div", { class: "divider", role: "separator", tabindex: 0, "aria-orientation": "vertical", "aria-label": "Width of the workbench" });
  let share = 0;
  /** @param {number} percent */
  const resize = (percent) => {
    share = Math.round(Math.min(Math.max(percent, 25), 70) * 10) / 10;
    pane.style.setProperty("--share", `${share}%`);
    localStorage.setItem(key, (handle.ariaValueNow = String(share)));
  };
  resize(Number(localStorage.getItem(key)) || 45);
  handle.onpointerdown = (event) => (event.preventDefault(), handle.setPointerCapture(event.pointerId));
  handle.onpointermove = (event) => {
    const whole = pane.parentElement?.getBoundingClientRect();
    if (whole && handle.hasPointerCapture(event.pointerId)) resize((100 * (whole.right - event.clientX)) / whole.width);
  };
  handle.onkeydown = (event) => resize(share + (event.key === "ArrowLeft" ? 3 : event.key === "ArrowRight" ? -3 : 0));
  return handle;
}

/** Takes the place of the whole page, when the server will not talk to it. */
export function showLocked() {
  const advice = ["Open the address that ", h("code", null, "lode web"), " printed, with the ", h("code", null, "#token=…"), " at its end. The token is new each time the server starts."];
  const body = h("div", { class: "body stack" }, h("h1", null, "This page needs lode's token"), h("p", null, advice), h("p", { class: "dim" }, "Your sessions are saved."));
  fill(document.body, h("main", { class: "locked card", role: "alert" }, body));
}
