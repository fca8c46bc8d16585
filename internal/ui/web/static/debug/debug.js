// The debugger: what the model saw, one request at a time.
import { fill, h, stylesheet } from "../lib/dom.js";
import { refresher } from "../lib/refresh.js";
import { branchBar, branchWithRound } from "./branches.js";
import { budgetPane } from "./budget.js";
import { controls } from "./controls.js";
import { details } from "./details.js";
import { journal } from "./journal.js";
import { failure, nothing, tabs } from "./parts.js";
import { everyRow, keyOf, sessionRow } from "./rows.js";
import { tree } from "./tree.js";

/** @typedef {import("./rows.js").Row} Row */
/**
 * What the address holds. Without a `row` the view follows the task.
 * @typedef {{pane?: string, at?: string, row?: string, tab?: string, edit?: string}} Place
 */

const panes = [
  { id: "trace", name: "Trace" },
  { id: "context", name: "Context" },
];

/** The events that come with no entry in the journal. */
const fleeting = new Set(["text", "reasoning", "shell", "nested", "output", "settled"]);

/** @type {import("../lib/view.js").Mount} */
export async function mount(root, context) {
  await stylesheet(new URL("debug.css", import.meta.url));
  /** @type {Place} */
  let place = {};
  /** @type {Row[]} */
  let rows = [];
  let end = 0;
  /** What each part was last drawn from. Drawing it again from the same would lose the user's place in it. */
  const drawn = { row: "", branches: "", budget: "" };
  /** @type {Map<string, boolean>} */
  const openedCards = new Map();

  const task = controls(context, follow);
  const trace = tree(select, () => detail.enter());
  const detail = details(context, {
    choices: () => place,
    choose: (choices) => move(choices.edit ? { ...choices, row: chosenRow()?.key } : choices),
    send: (body) => task.ask("edit", body).then(follow),
  });
  const branches = h("div", { class: "dbg-branches stack" });
  const latest = h("button", { type: "button", class: "dbg-latest", "data-action": "follow", hidden: true, onclick: follow }, "Follow the task");
  const side = h("div", { class: "dbg-side" }, trace.element, latest);
  const split = h("div", { class: "dbg-split" }, side, detail.element);
  split.addEventListener("wheel", stay, { passive: true });
  detail.element.addEventListener("focusin", stay);
  const budget = h("div", { class: "dbg-budget", role: "region", "aria-label": "Context", tabindex: 0 });
  /** @type {HTMLButtonElement} */
  const compact = h("button", { type: "button", "data-action": "compact", "aria-disabled": context.state.busy, onclick: () => context.state.busy || task.command("input", { text: "/compact" }) }, "Compact now");
  const blank = nothing("Nothing has been sent to a model yet. Start a message below to see each request before it goes, or send one in the conversation.");
  const problem = h("div", { class: "dbg-problem", hidden: true });
  const paneTabs = h("div");
  const loader = refresher(load, (error) => (fill(problem, failure(error)).hidden = false), 200);
  const at = () => Number(place.at) || 0;

  /** @param {Place} change */
  function move(change) {
    place = { ...place, ...change };
    context.setParams(Object.fromEntries(Object.entries(place).filter(([, value]) => value)));
    latest.hidden = !place.row || !context.state.busy;
  }

  /** Shows the end of a branch. @param {number} last its last entry, or 0 for the present one */
  function look(last) {
    if (place.edit) drawn.row = "";
    move({ at: last ? String(last) : undefined, row: undefined, edit: undefined });
    loader.ask();
  }

  function follow() {
    look(0);
  }

  /** Stops following a task that runs, so that what the user has begun to read stays. */
  function stay() {
    if (!place.row && context.state.busy && !context.state.stepping) move({ row: drawn.row.split(" ")[0] });
  }

  /** @param {Row} row */
  function select(row) {
    move({ row: row.key, edit: row.key === place.row ? place.edit : undefined });
    showDetails(row, false);
  }

  /** The user's row, or else the request that a held task waits to send, or else the last that was answered. */
  function chosenRow() {
    const own = rows.filter((row) => row.type === "round" && row.session === context.session);
    return rows.find((row) => row.key === place.row) ?? own.findLast((row) => row.entry || context.state.held) ?? own.at(-1) ?? rows.at(0);
  }

  /** @param {Row} row @param {boolean} reveal */
  function showDetails(row, reveal) {
    const [known] = drawn.row.split(" ");
    // Only the next request, and the sums over a turn or a session, change as the journal grows.
    const grows = !place.edit && (row.round ? !row.entry : row.children.length > 0);
    const version = `${row.key} ${grows ? end : ""}`;
    if (reveal && (known !== row.key || (!place.row && version !== drawn.row))) trace.reveal(row);
    if (version === drawn.row || (known === row.key && place.edit)) return;
    drawn.row = version;
    detail.show(row, at());
  }

  /** @param {import("./types.js").Trace} loaded */
  function showBranches(loaded) {
    const version = JSON.stringify([loaded.branches.map(({ last, ...branch }) => [branch, branch.current || last]), place.at]);
    if (version === drawn.branches) return;
    drawn.branches = version;
    const focused = branches.contains(document.activeElement);
    fill(branches, branchBar(loaded, look, (entry) => task.command("branch", { entry })));
    if (focused) branches.querySelector("select")?.focus();
  }

  async function load() {
    if (!context.session) return;
    const wantedAt = at();
    const source = journal(context.session, wantedAt);
    const [loaded, use] = await Promise.all([source.trace(), place.pane === "context" ? source.budget() : undefined]);
    if (wantedAt !== at()) return; // another branch was chosen meanwhile, and its load follows
    const status = loaded.turns.at(-1)?.status;
    const unfinished = !at() && status !== undefined && status !== "completed";
    const { busy, held } = context.state;
    const top = sessionRow(loaded, unfinished, at() || !busy ? "unfinished" : held ? "held" : "running");
    end = loaded.at;
    rows = loaded.turns.length ? [...everyRow(top)] : [];
    problem.hidden = true;
    task.setUnfinished(unfinished);
    showPane(true);
    showBranches(loaded);
    trace.show(top);
    const row = chosenRow();
    if (row && !split.hidden) showDetails(row, true);
    if (use && drawn.budget !== JSON.stringify([use, at()])) {
      drawn.budget = JSON.stringify([use, at()]);
      const present = loaded.branches.some((branch) => branch.current && branch.last === use.at) || !at();
      fill(budget, budgetPane(use, source, openedCards, present ? compact : undefined));
    }
    // A round that another view names may be on another branch.
    const wanted = place.row && row?.key !== place.row && !at() && place.row.startsWith(`${context.session}/round/`) ? Number(place.row.split("/")[2]) : 0;
    const home = wanted ? await branchWithRound(loaded, wanted) : undefined;
    if (home && place.row === keyOf(context.session, "round", wanted)) {
      move({ at: String(home.last) });
      loader.ask();
    }
  }

  /** @param {boolean} loaded */
  function showPane(loaded) {
    blank.hidden = rows.length > 0 || !loaded;
    split.hidden = !rows.length || place.pane === "context";
    budget.hidden = !rows.length || place.pane !== "context";
    // Both panes show one branch, so the choice of it goes with them.
    const below = place.pane === "context" ? budget : trace.element;
    if (branches.nextSibling !== below) below.before(branches);
  }

  /** @param {Record<string, string>} params */
  function arrive({ round, pane, at, row, tab, edit }) {
    place = round ? { row: keyOf(context.session, "round", Number(round)) } : { pane, at, row, tab, edit };
    move({});
    /** @param {string} id */
    const choose = (id) => {
      move({ pane: id === "context" ? id : undefined });
      showPane(true);
      loader.ask();
    };
    fill(paneTabs, tabs("Debugger", panes, place.pane === "context" ? "context" : "trace", choose));
    showPane(!context.session);
    loader.ask();
  }

  fill(root, h("div", { class: "dbg" }, h("div", { class: "toolbar" }, paneTabs, task.bar), problem, blank, split, budget, task.dock));
  arrive(context.params);
  if (document.activeElement === document.body) task.focus();
  context.onParams(arrive);
  context.subscribe((event) => {
    task.hear(event);
    if (event.type === "state") latest.hidden = !place.row || !event.busy;
    compact.ariaDisabled = String(context.state.busy);
    if (!fleeting.has(event.type)) loader.ask();
  });
  return () => {
    loader.stop();
    trace.dispose();
  };
}
