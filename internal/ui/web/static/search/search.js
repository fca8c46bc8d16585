// Search as you type. The focus stays in the query, whose arrow keys go through the results.

import { get, post } from "../lib/api.js";
import { fill, h, icon, reason, rendered, stylesheet } from "../lib/dom.js";
import { counted, duration } from "../lib/format.js";
import { filters } from "./filters.js";

/** @import { Found, Result, SearchModes } from "../lib/types.js" */

const page = 30;
const most = 300;
const pause = 60; // milliseconds without a key before a search begins

/** @param {Result} result */
function heading(result) {
  return [
    h("span", { class: "s-path mono clip", title: result.path }, result.path, h("span", { class: "dim" }, `:${result.start_line}-${result.end_line}`)),
    h("span", { class: "dim clip grow" }, result.symbol, result.relation && ` (${result.relation})`),
  ];
}

/** The lines of a result that match best. @param {Result} result */
function glimpse(result) {
  const code = rendered(result.html);
  code.querySelectorAll(".m-row").forEach((row, i) => result.glimpse.includes(result.start_line + i) || row.remove());
  return code;
}

/** @param {Result} result @param {number} place from 1 */
function why(result, place) {
  return h("section", { class: "s-why stack" },
    h("h2", null, result.relation ? `Why it is a ${result.relation}` : `Why it is number ${place}`),
    h("ul", null, result.reasons.map((text) => h("li", null, text))));
}

/** @type {import("../lib/view.js").Mount} */
export async function mount(root, context) {
  await stylesheet(new URL("search.css", import.meta.url));
  /** @type {Result[]} */
  let results = [];
  let chosen = 0;
  let limit = page;
  let timer = 0;
  let summary = "";
  /** @type {AbortController | null} */
  let asking = null;
  const mounted = new AbortController();

  const query = h("input", {
    type: "search", name: "q", value: context.params.q, class: "grow", placeholder: "A question, a name, an error message…", autocomplete: "off", spellcheck: "false",
    role: "combobox", "aria-label": "Search the code", "aria-controls": "search-results", "aria-expanded": false, onkeydown,
  });
  const narrowing = filters(context.params);
  const status = h("span", { class: "s-status row dim", role: "status" });
  const notice = h("div", { class: "s-notice" });
  const list = h("ul", { id: "search-results", role: "listbox", "aria-label": "Results" });
  const more = h("button", { type: "button", class: "quiet", hidden: true, onclick: () => ((limit *= 2), search(chosen)) }, "More results");
  const detail = h("section", { class: "s-detail", tabindex: 0, "aria-label": "The chosen result" });
  const panes = h("div", { class: "s-panes", hidden: true }, h("div", { class: "s-list" }, list, more), detail);
  fill(root, h("div", { class: "search" },
    h("div", { class: "s-form stack", role: "search", oninput }, h("div", { class: "row" }, icon("search", "dim"), query, status), narrowing.element), notice, panes));

  function oninput() {
    asking?.abort();
    clearTimeout(timer);
    limit = page;
    timer = setTimeout(() => search(0), pause);
  }

  function showStatus() {
    const { indexing } = context.state;
    const text = indexing ? indexing[0].toUpperCase() + indexing.slice(1) : asking && !summary ? "Searching" : summary;
    if (status.textContent !== text || Boolean(asking) !== panes.hasAttribute("aria-busy")) fill(status, asking && h("span", { class: "spinner" }), text);
    panes.ariaBusy = asking ? "true" : null;
  }

  /** @param {number} choice the result to choose when they come */
  async function search(choice) {
    timer = 0;
    asking?.abort();
    asking = null;
    context.setParams(Object.fromEntries(Object.entries({ q: query.value, ...narrowing.params() }).filter(([, value]) => value)));
    if (!query.value.trim()) return show([], 0, "", help());
    const { signal } = (asking = new AbortController());
    const began = performance.now();
    showStatus();
    try {
      /** @type {Found} */
      const found = await post(`/chats/${context.chat}/search`, { query: query.value, limit: Math.min(limit, most), ...narrowing.request() }, signal);
      if (signal.aborted) return;
      show(found.results, choice, `${counted(found.results.length, "result")} in ${duration(performance.now() - began)}`,
        found.results.length
          ? found.notice && h("p", { class: "notice", role: "status" }, found.notice[0].toUpperCase() + found.notice.slice(1))
          : h("p", { class: "empty" }, found.notice || "Nothing found. Try other words, or fewer filters."));
    } catch (error) {
      if (!signal.aborted) show([], 0, "", h("p", { class: "notice bad", role: "alert" }, reason(error)));
    }
  }

  /** @param {Result[]} found @param {number} choice @param {string} words @param {import("../lib/dom.js").Child} remark */
  function show(found, choice, words, remark) {
    [results, summary, asking] = [found, words, null];
    fill(notice, remark);
    fill(list, results.map((result, i) =>
      h("li", { id: `search-result-${i}`, role: "option", "aria-selected": false, onclick: () => (choose(i), query.focus()), ondblclick: () => open(result) },
        h("div", { class: "row" }, h("span", { class: "s-place num dim" }, i + 1), heading(result)), glimpse(result))));
    panes.hidden = !results.length;
    more.hidden = results.length < limit || limit >= most;
    query.ariaExpanded = String(results.length > 0);
    query.removeAttribute("aria-activedescendant");
    if (results.length) choose(choice);
    showStatus();
  }

  /** @param {number} index */
  function choose(index) {
    list.children[chosen]?.setAttribute("aria-selected", "false");
    chosen = Math.max(0, Math.min(results.length - 1, index));
    const [result, option] = [results[chosen], list.children[chosen]];
    option.ariaSelected = "true";
    option.scrollIntoView({ block: "nearest" });
    query.setAttribute("aria-activedescendant", option.id);
    const code = h("div", { class: "s-code" }, rendered(result.html));
    fill(detail,
      h("header", { class: "toolbar" }, heading(result),
        h("button", { type: "button", title: `Add ${result.mention} to the message`, onclick: () => mention(result) }, "Mention", h("kbd", null, "⇧↵")),
        h("button", { type: "button", onclick: () => open(result) }, "Open", h("kbd", null, "↵"))),
      code, why(result, chosen + 1));
    detail.scrollTop = 0;
    code.scrollTop = (code.querySelector(`[data-line="${result.line}"]`)?.parentElement?.offsetTop ?? 0) - code.clientHeight / 3;
  }

  /** @param {Result} result */
  const open = (result) => context.openFile(result.path, result.line);
  /** @param {Result} result */
  const mention = (result) => context.insert(result.mention + " ");

  /** @param {KeyboardEvent} event */
  async function onkeydown(event) {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 5, PageUp: -5 }[event.key];
    if (step && results.length) {
      event.preventDefault();
      choose(chosen + step);
    } else if (event.key === "Enter") {
      if (timer || asking) { // what is listed belongs to an earlier query
        clearTimeout(timer);
        await search(0);
      }
      if (results.length && !timer && !asking) (event.shiftKey ? mention : open)(results[chosen]);
    }
  }

  context.subscribe((event) => event.type === "state" && showStatus());
  void search(0);
  // The answer may wait for the embedder's download. If there is none, a search shows what is wrong.
  get(`/chats/${context.chat}/search/modes`, {}, mounted.signal)
    .then((/** @type {SearchModes} */ { modes }) => narrowing.offer(modes) && oninput(), () => {});
  query.focus();
  query.select();
  return () => {
    mounted.abort();
    clearTimeout(timer);
    asking?.abort();
  };
}

function help() {
  /** @param {string} name */
  const key = (name) => h("kbd", null, name);
  return h("div", { class: "empty stack" },
    h("p", null, "Search the project as the agent does. It needs no model, and sees the files as they are now."),
    h("p", null, key("↑"), " ", key("↓"), " choose · ", key("↵"), " open · ", key("⇧↵"), " mention in the message"));
}
