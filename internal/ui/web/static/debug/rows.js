// A trace as a tree of rows.
import { counted, tokens, traffic } from "../lib/format.js";

/** @typedef {import("./types.js").Trace} Trace */
/** @typedef {import("./types.js").Round} Round */
/**
 * @typedef {object} Row
 * @property {string} key the same in every load of the trace
 * @property {"session" | "turn" | "round" | "event"} type
 * @property {string} session whose journal it is in
 * @property {string} name
 * @property {string} title
 * @property {string} status
 * @property {string} size
 * @property {import("./types.js").Span} span
 * @property {number} entry
 * @property {Row[]} children
 * @property {boolean} open until the user says otherwise
 * @property {Row} [parent]
 * @property {Round} [round]
 * @property {import("./types.js").TraceEvent} [event]
 * @property {[start: number, length: number]} [bar] in parts of the turn's longest round
 */

/** @param {string} session @param {Row["type"]} type @param {number} entry */
export const keyOf = (session, type, entry) => `${session}/${type}/${entry}`;

/** @param {import("./types.js").Span} span */
const used = (span) => (span.usage ? traffic(span.usage) : "");

/** @param {Row} row */
function adopt(row) {
  for (const child of row.children) child.parent = row;
  return row;
}

/**
 * @param {Trace} trace
 * @param {boolean} unsent whether the last turn goes on with a request that has no reply yet
 * @param {string} pace what to call a turn that has not ended: "running", "held" or "unfinished"
 * @param {number} [outer] the milliseconds of a full bar, for a subagent, whose bars compare with its parent's
 * @returns {Row}
 */
export function sessionRow(trace, unsent, pace, outer) {
  const children = trace.turns.map((turn, i) => {
    const last = i === trace.turns.length - 1;
    // Only the last turn has a next request; an earlier one may still have events that led up to none.
    const rounds = last && unsent && turn.rounds.at(-1)?.entry !== 0 ? [...turn.rounds, nextRound(turn)] : turn.rounds;
    const status = last && turn.status === "unfinished" ? pace : turn.status === "completed" ? "" : turn.status;
    const scale = outer ?? rounds.reduce((longest, round) => Math.max(longest, round.ms), 1);
    return { ...turnRow(trace.session, turn, rounds, scale, last && unsent, pace), name: `Turn ${i + 1}`, status };
  });
  children.forEach(adopt);
  const { session } = trace;
  return adopt({ key: keyOf(session, "session", 0), type: "session", session, entry: 0, name: "Session", title: trace.model, status: "", size: used(trace), span: trace, open: true, children: withAsides(session, children, trace.asides) });
}

/** @param {import("./types.js").Turn} turn @returns {Round} */
function nextRound(turn) {
  return { entry: 0, number: (turn.rounds.at(-1)?.number ?? 0) + 1, title: "", started: "", ms: 0, events: [] };
}

/** @param {string} session @param {import("./types.js").Turn} turn @param {Round[]} rounds @param {number} scale @param {boolean} unsent @param {string} pace @returns {Row} */
function turnRow(session, turn, rounds, scale, unsent, pace) {
  const children = rounds.flatMap((round) => {
    const events = round.events.map((event) => eventRow(session, event, round, scale, pace));
    if (!round.entry && !unsent) return events;
    return adopt({
      key: keyOf(session, "round", round.entry),
      type: "round",
      session,
      entry: round.entry,
      name: round.entry ? `Round ${round.number}` : "Next",
      title: round.entry ? round.title || "no reply" : "the request that comes next",
      status: round.stopped ? "stopped" : round.failed ? "failed" : round.edited ? "edited" : round.retries ? counted(round.retries, "retry", "retries") : upkeep(round),
      size: used(round),
      span: round,
      round,
      bar: round.entry ? [0, Math.min(1, round.ms / scale)] : undefined,
      open: round.events.some((event) => event.subagent),
      children: events,
    });
  });
  return { key: keyOf(session, "turn", turn.entry), type: "turn", session, entry: turn.entry, name: "", title: turn.title, status: "", size: used(turn), span: turn, open: true, children: withAsides(session, children, turn.asides) };
}

/** Puts the work that belongs to none of the rows among them, in the journal's order. @param {string} session @param {Row[]} rows @param {import("./types.js").TraceEvent[]} [asides] */
function withAsides(session, rows, asides = []) {
  const own = asides.map((event) => ({ ...eventRow(session, event, event, 1, ""), bar: undefined }));
  return [...rows, ...own].sort((a, b) => (a.entry || Number.MAX_SAFE_INTEGER) - (b.entry || Number.MAX_SAFE_INTEGER));
}

/** Names the rewrite that came before a round, which is worth seeing while it is folded. @param {Round} round */
function upkeep({ events }) {
  if (events.some((event) => event.kind === "summary" && (event.status === "active" || event.status === "folded"))) return "summary";
  return events.some((event) => event.kind === "snip") ? "snip" : "";
}

/** @param {string} session @param {import("./types.js").TraceEvent} event @param {import("./types.js").Span} round @param {number} scale @param {string} pace @returns {Row} */
function eventRow(session, event, round, scale, pace) {
  const start = Math.min(1, Math.max(0, (Date.parse(event.started) - Date.parse(round.started)) / scale || 0));
  const turns = event.subagent ? sessionRow(event.subagent, false, pace, scale).children : [];
  return adopt({
    key: keyOf(session, "event", event.entry),
    type: "event",
    session,
    entry: event.entry,
    name: event.kind,
    title: event.title,
    status: event.problem ? "unreadable" : event.status === "ok" || event.status === "completed" ? "" : (event.status ?? ""),
    size: used(event) || (event.tokens ? `+~${tokens(event.tokens)}` : ""),
    span: event,
    event,
    bar: [start, Math.min(1 - start, event.ms / scale)],
    open: true,
    children: turns.length === 1 ? turns[0].children : turns,
  });
}

/** Every row, parents first. @param {Row} row @returns {Generator<Row>} */
export function* everyRow(row) {
  yield row;
  for (const child of row.children) yield* everyRow(child);
}

/** The class that colours a status. @param {string} status */
export function tone(status) {
  if (/^(failed|error|rejected|unreadable|window_full)$/.test(status)) return "bad";
  if (/^(passed|active|folded|completed)$/.test(status)) return "good";
  if (/^(edited|running)$/.test(status)) return "accent";
  return /^(snip|summary|summarise|remember|started|candidate)$/.test(status) ? "" : "warn";
}
