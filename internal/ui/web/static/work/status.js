// The switches and figures around the composer.

import { fill, h } from "../lib/dom.js";
import { cost, counted, percent, tokens, traffic } from "../lib/format.js";

/** @import { State } from "../lib/chat.js" */

/** Each switch is the command of its name, which asks with a list. @param {(text: string) => void} command */
export function switches(command) {
  /** @param {string} name @param {string} title */
  const button = (name, title) => h("button", { class: "quiet", "data-switch": name, title, onclick: () => command("/" + name) });
  const [model, thinking, mode] = [button("model", "Switch the model"), button("thinking", "Set how much the model thinks"), button("permissions", "Choose what needs your approval")];
  return {
    element: h("div", { class: "switches" }, model, thinking, mode),
    /** @param {State} state */
    show(state) {
      fill(model, h("span", { class: "clip" }, state.model || "Choose a model"));
      fill(thinking, `thinking ${state.thinking || "default"}`).hidden = !state.model;
      fill(mode, h("span", { class: state.mode === "bypass" ? "bad" : state.mode && state.mode !== "default" ? "warn" : null }, `${state.mode || "default"} mode`));
      model.disabled = thinking.disabled = state.busy && Boolean(state.model);
    },
  };
}

/** @param {(text: string) => void} command */
export function statusLine(command) {
  const element = h("div", { class: "status" });
  const jobsButton = h("button", { class: "quiet jobs", title: "List the background jobs", onclick: () => command("/jobs") });
  return {
    element,
    /** @param {State} state */
    show({ window, used, usage, indexing, sandbox, jobs }) {
      const meter = h("meter", { max: window, high: window * 0.8, value: used, "aria-label": "Share of the window in use" });
      const spent = usage.input_tokens > 0;
      fill(
        element,
        jobs && fill(jobsButton, counted(jobs.length, "job")),
        window > 0 && h("span", { class: "row", title: "Tokens of the model's window in use" }, meter, `${tokens(used)} of ${tokens(window)}`),
        spent && h("span", { title: "Tokens in and out, over the session" }, traffic(usage)),
        spent && h("span", { title: "Input tokens that came from the provider's cache" }, `${percent(usage.cached_tokens, usage.input_tokens)} cached`),
        spent && cost(usage) && h("span", { title: "Estimated cost of the session" }, cost(usage)),
        h("span", { class: "grow clip end" }, indexing),
        sandbox === "none" && h("span", { class: "warn", title: "Commands run with all your rights" }, "no sandbox"),
      );
    },
  };
}
