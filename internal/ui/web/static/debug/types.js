// What the debugger's routes give. internal/report/inspect describes each field.

/** @typedef {import("../lib/events.js").Usage} Usage */
/** @typedef {{started: string, ms: number, usage?: Usage}} Span */
/** @typedef {Span & {session: string, model: string, at: number, edited: boolean, branches: Branch[], turns: Turn[]}} Trace */
/** @typedef {{from: number, parent: number, last: number, started: string, title: string, rounds: number, edited: boolean, current: boolean}} Branch */
/** @typedef {Span & {entry: number, title: string, status: string, rounds: Round[]}} Turn */
/**
 * @typedef {Span & {entry: number, number: number, step?: string, model?: string, title: string, failed?: boolean,
 *   edited?: boolean, retries?: number, fallbacks?: number, events: TraceEvent[]}} Round
 */
/** @typedef {Span & {entry: number, kind: string, title: string, tool?: string, status?: string, tokens?: number, subagent?: Trace, problem?: string}} TraceEvent */

/** @typedef {Record<"system" | "tools" | "summaries" | "retrieved" | "results" | "messages", number>} Parts */
/** @typedef {{id: string, name: string, arguments: string}} Call */
/**
 * @typedef {{index: number, entry: number, kind: string, role: string, text: string, reasoning?: string, signed?: boolean, calls?: Call[],
 *   call_id?: string, tool?: string, images?: number, tokens: number, bytes: number, joined?: boolean, snipped?: boolean, edited?: boolean,
 *   since: string, was?: string}} Message
 */
/** @typedef {{kind: string, at: number, system?: boolean, tools?: boolean, causes: string[], removed: Message[], tokens: number}} Change */
/** @typedef {{entry: number, query?: string, places: {path: string, start_line: number, end_line: number}[], tokens: number}} Retrieval */
/** @typedef {{check: string, note: string, format?: string, address?: string, model?: string, sha256?: string, bytes?: number, body?: string}} Wire */
/**
 * @typedef {{entry: number, through: number, previous: number, window: number, tokens: number, parts: Parts, system: string, system_tokens: number,
 *   tools: {name: string, description: string, parameters: unknown, tokens: number}[], messages: Message[], change: Change,
 *   retrieved: Retrieval[], snipped: Stored[], wire: Wire, reply?: Message, usage?: Usage}} Request
 */

/** @typedef {{entry: number, reference: string, kind: string, tool?: string, title: string, tokens: number, left: number, by: number, covered?: boolean}} Stored */
/**
 * @typedef {{entry: number, form: string, from: number, through: number, direction?: string, stage: string, in_effect: boolean,
 *   stages: {entry: number, stage: string, time: string}[], text?: string, tokens: number, reason?: string, usage?: Usage,
 *   request?: number, room?: {window: number, before: number, after: number}}} Summary
 */
/** @typedef {{at: number, window: number, limit: number, used: number, parts: Parts, stored: Stored[], summaries: Summary[]}} Budget */
/** @typedef {{entry: number, kind: string, text: string, reasoning?: string, tokens: number}} Payload */

export {};
