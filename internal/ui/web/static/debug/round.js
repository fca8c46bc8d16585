// A round: the request as it was sent, and its reply.
import { fill, h, icon } from "../lib/dom.js";
import { cost, counted, duration, percent } from "../lib/format.js";
import { placeName } from "../lib/paths.js";
import { markup } from "../work/step.js";
import { keyedMeter, storedCard } from "./budget.js";
import { hasDraft } from "./draft.js";
import { labelled, messageBody, messageCard, role, tokenCount } from "./message.js";
import { badge, clock, facts, figure, fold, paged, nothing, signed, tabs, verbatim } from "./parts.js";
import { checkBadge, wirePane } from "./wire.js";

/** @typedef {import("./types.js").Request} Request */
/**
 * @typedef {object} Shown
 * @property {Request} request
 * @property {import("./types.js").Round} round
 * @property {import("./journal.js").Journal} source
 * @property {(path: string, line?: number) => void} openFile
 * @property {() => void} [edit] absent for a subagent's request
 */

/** @type {Record<string, string>} */
const causes = { snip: "a snip", summary: "a summary", edit: "an edit", setup: "another setup", model: "another model" };

/** @param {Request} request */
const differing = (request) => request.messages.filter((message) => message.since !== "same");

/** @param {Request} request */
function changeInWords(request) {
  const { change } = request;
  const before = request.previous ? "the request before" : "the original";
  if (change.kind === "first") return "This is the first request, so all of it is new.";
  if (change.kind === "same") return `It is the same as ${before}.`;
  if (change.kind === "appended") return `It is ${before} and ${counted(differing(request).length, "new message")}: about ${signed(change.tokens)} tokens.`;
  const by = new Intl.ListFormat("en").format(change.causes.map((cause) => causes[cause] ?? cause));
  const from = change.system ? "the system prompt" : change.tools ? "the tools" : `message ${change.at + 1}`;
  return `It was rewritten${by && ` by ${by}`}, from ${from} on: about ${signed(change.tokens)} tokens. A prompt cache holds only what comes before that.`;
}

/** @param {Request} request */
function systemCard(request) {
  const heading = [h("span", { class: "dbg-index" }), role("system"), h("span", { class: "dbg-gist clip grow" }, request.system.slice(0, 200)), request.change.system && badge("rewritten", "warn"), tokenCount(request.system_tokens)];
  return fold(heading, () => verbatim(request.system));
}

/** @type {{id: string, name: string, count?: (request: Request) => number, pane: (shown: Shown) => import("./parts.js").Child}[]} */
const panes = [
  {
    id: "messages",
    name: "Messages",
    count: (request) => request.messages.length,
    pane: ({ request }) => h("div", { class: "dbg-list" }, systemCard(request), request.messages.map((message) => messageCard(message, message.since === "new"))),
  },
  {
    id: "tools",
    name: "Tools",
    count: (request) => request.tools.length,
    pane: ({ request }) =>
      request.tools.length
        ? paged(request.tools, (tool) =>
            fold([h("code", null, tool.name), h("span", { class: "dbg-gist clip grow dim" }, tool.description), tokenCount(tool.tokens)], () => [
              verbatim(tool.description),
              labelled("Parameters", JSON.stringify(tool.parameters, null, 2)),
            ]),
          )
        : nothing("No tool was offered."),
  },
  {
    id: "changes",
    name: "Changes",
    count: (request) => differing(request).length + request.change.removed.length + Number(Boolean(request.change.system)),
    pane: ({ request }) => [
      h("p", null, changeInWords(request)),
      request.change.tools && h("p", null, "The tools have changed."),
      h(
        "div",
        { class: "dbg-list" },
        request.change.system && fold([role("system"), h("span", { class: "grow" }, "What changed in the system prompt")], () => markup(request.system_diff_html), true),
        request.change.removed.map((message) => messageCard(message, false, "removed")),
        differing(request).map((message) => messageCard(message, false)),
      ),
    ],
  },
  {
    id: "retrieved",
    name: "Retrieved",
    count: (request) => request.retrieved.reduce((sum, { places }) => sum + places.length, 0),
    pane: (shown) => (shown.request.retrieved.length ? shown.request.retrieved.map((retrieval) => retrievalCard(retrieval, shown)) : nothing("No code was retrieved since the round before.")),
  },
  {
    id: "snipped",
    name: "Snipped",
    count: (request) => request.snipped.length,
    pane: ({ request, source }) => (request.snipped.length ? paged(request.snipped, (stored) => storedCard(stored, source)) : nothing("Nothing in this request is cut down to a preview.")),
  },
  { id: "reply", name: "Reply", pane: replyPane },
  { id: "bytes", name: "Bytes", pane: ({ request, source }) => wirePane(request.wire, `${source.session}-request-${request.entry}.json`) },
];

/** @param {import("./types.js").Retrieval} retrieval @param {Shown} shown */
function retrievalCard({ entry, query, places, tokens }, { source, openFile }) {
  const links = places.map((place) => h("li", null, placeName(place, openFile)));
  return h(
    "section",
    { class: "card" },
    h("header", null, h("h3", { class: "clip grow" }, query ? `Search: ${query}` : "Context pack"), tokenCount(tokens)),
    h("div", { class: "body stack" }, h("ul", { class: "dbg-places" }, links), fold(["As the model got it"], async () => verbatim((await source.payload(entry)).text))),
  );
}

/** @param {Shown} shown */
function replyPane({ request: { reply, usage }, round, source }) {
  if (!round.entry) return nothing("There is no reply yet.");
  const ending = round.failed && !round.stopped ? round.events.find((event) => event.kind === "done") : undefined;
  return [
    round.stopped ? h("p", { class: "notice" }, "You stopped this request.") : round.failed && h("p", { class: "notice bad" }, "The request failed."),
    ending && fold(["Why the task ended"], async () => verbatim((await source.payload(ending.entry)).text), true),
    facts([
      ["Model", round.model],
      ["Began", clock(round.started)],
      ["Took, with its tools", duration(round.ms)],
      ["Tokens in", usage && `${figure(usage.input_tokens)} (${figure(usage.cached_tokens)} cached)${usage.estimated ? ", estimated" : ""}`],
      ["Tokens out", usage && figure(usage.output_tokens)],
      ["Cost", usage && cost(usage)],
      ["Retries", round.retries],
      ["Fallbacks", round.fallbacks],
    ]),
    reply && h("div", { class: "card" }, h("div", { class: "body stack" }, messageBody(reply))),
  ];
}

/** @param {HTMLElement} root @param {Shown} shown @param {string} tab @param {(tab: string) => void} onTab */
export function showRound(root, shown, tab, onTab) {
  const { request, round, source, edit } = shown;
  const panel = h("div", { class: "dbg-panel stack", role: "tabpanel", tabindex: 0 });
  /** @param {string} id */
  const open = (id) => {
    const { name, pane } = panes.find((pane) => pane.id === id) ?? panes[0];
    panel.ariaLabel = name;
    fill(panel, pane(shown));
    const fresh = id === "messages" && request.change.kind !== "first" ? panel.querySelector('[data-since="new"]') : null;
    // A little of what came before stays in view.
    panel.scrollTop = fresh instanceof HTMLElement ? fresh.offsetTop - 76 : 0;
  };
  const chosen = panes.some((pane) => pane.id === tab) ? tab : panes[0].id;
  const list = panes.map(({ id, name, count }) => ({ id, name, count: count?.(request) }));
  const size = request.usage?.input_tokens || request.tokens;
  const reported = request.usage?.input_tokens && !request.usage.estimated;
  const head = h(
    "header",
    { class: "dbg-head stack" },
    h(
      "div",
      { class: "row wrap" },
      h("h2", null, round.entry ? `Round ${round.number}` : "Next request"),
      round.step === "reflect" && badge("after failed tests"),
      round.stopped ? badge("stopped", "warn") : round.failed && badge("failed", "bad"),
      checkBadge(request.wire),
      h("span", { class: "dbg-total dim grow num", title: reported ? "As the provider counted it" : "Estimated" }, `${reported ? "" : "~"}${figure(size)} tokens, ${percent(size, request.window)} of the window`),
      edit && h("button", { type: "button", "data-action": "edit", onclick: edit }, icon("edit"), hasDraft(source.session, request.through) ? "Go on editing" : "Edit"),
    ),
    keyedMeter(request.parts, size, request.window),
    tabs("Parts of the round", list, chosen, (id) => {
      open(id);
      onTab(id);
    }),
  );
  fill(root, head, panel);
  open(chosen);
}
