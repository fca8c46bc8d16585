// The types of a chat's events, as docs/reference.md describes them.

/** @typedef {{input_tokens: number, output_tokens: number, cached_tokens: number, estimated?: boolean, estimated_cost_usd: number, unpriced?: boolean}} Usage */
/** @typedef {{media_type: string, data: string}} Image `data` is base64 */
/** @typedef {{path: string, start_line: number, end_line: number, symbol?: string}} Place */
/** @typedef {{path: string, kind: string, added: number, removed: number}} Change */
/** @typedef {{value: string, label: string, detail?: string, current?: boolean}} Choice */
/** @typedef {{value?: string, text?: string, dismissed?: boolean}} Answer */
/** @typedef {{effect: string, subject: string, diff?: string, unsandboxed?: boolean, strangers?: boolean, call_id?: string, subagent?: string}} Approval */

/**
 * @typedef {{type: "state", dir: string, session?: string, model?: string, thinking?: string, mode: string, sandbox?: string,
 *   window: number, used: number, usage: Usage, busy: boolean, stepping?: boolean, held?: boolean,
 *   waiting?: string[], indexing?: string, plan?: string}} State
 * @typedef {{type: "question", id: number, form: "approve" | "choose" | "line" | "secret" | "edit", title: string,
 *   approval?: Approval, choices?: Choice[], other?: string, text?: string, diff_html?: string}} Question
 * @typedef {{type: "output", title?: string, text?: string, markdown?: string, columns?: string[], rows?: string[][], diff?: string,
 *   html?: string, diff_html?: string, results_html?: string[], query?: string, results?: (Place & {text: string})[], failed?: boolean}} Output
 * @typedef {{type: "shell", command?: string, output?: string, ending?: string, failed?: boolean}} Shell
 * @typedef {{type: "client_request", action: "copy" | "draft" | "hotkeys" | "quit", text?: string, images?: Image[]}} ClientRequest
 * @typedef {{type: "retrieved", places: Place[] | null, tokens: number}} Retrieved
 * @typedef {{type: "tool_call", id: string, name: string, arguments: string, subject?: string, effect?: string, diff?: string, diff_html?: string}} ToolCall
 * @typedef {{type: "tool_result", id: string, name: string, status: string, text: string, extent?: string}} ToolResult
 * @typedef {{type: "test_start", command: string, iteration: number, check?: boolean}} Testing
 * @typedef {{type: "test_result", status: string, command?: string, exit_code?: number, failures?: string, reason?: string, check?: boolean,
 *   failed?: string[], already_failing?: string[], as_before?: boolean}} TestResult
 * @typedef {{type: "done", status: string, reason?: string, session: string, answer: string, changes: Change[] | null, test?: TestResult,
 *   turns: number, usage: Usage}} Done
 * @typedef {{type: "subagent", id: string, call_id: string, kind: string, task: string, state: "queued" | "running" | "ended", status?: string,
 *   reason?: string, activity?: string, turns: number, calls: number, usage: Usage}} Subagent
 * @typedef {{type: "milestone", plan: string, number: number, of: number, title: string, check?: string, state: string, reason?: string}} Milestone
 * @typedef {{type: "plan", id: string, task: string, state: string, html?: string, revision?: number, questions?: {question: string, answer?: string}[],
 *   run?: {revision: number, milestones: Milestone[]},
 *   document?: {markdown: string, title: string, goal: string, milestones: {title: string, check?: string}[]}}} Plan
 * @typedef {{events: ChatEvent[], earlier: number, trimmed: boolean}} Page
 * @typedef {{type: "streaming", kind: string, first: boolean, text: string, html?: string, tail?: string}} Streaming
 * @typedef {{type: "link", status: "lost" | "parked" | "closed"}} Link the page's own word on its connection; a `hello` says that it stands again
 * @typedef {{type: "nested", subagent: string, event: ChatEvent}} Nested
 */

/**
 * @typedef {State | Question | Output | Shell | ClientRequest | Retrieved | ToolCall | ToolResult | Testing | TestResult | Done
 *   | Subagent | Milestone | Plan | Nested | Streaming | Link
 *   | {type: "hello"}
 *   | {type: "reset", events: ChatEvent[], earlier: number, trimmed: boolean}
 *   | {type: "text", text: string, html: string}
 *   | {type: "began", session: string, messages: number}
 *   | {type: "settled", id: number}
 *   | {type: "user", text: string, images?: Image[]}
 *   | {type: "reasoning" | "entered" | "steered", text: string}
 *   | {type: "start", session: string, model: string, window: number}
 *   | {type: "retrieval_start"}
 *   | {type: "request_start", turn: number}
 *   | {type: "reply", turn: number, usage: Usage, model?: string, failed?: boolean}
 *   | {type: "notice" | "recalled" | "remembered" | "snipped" | "compacted" | "summary", remarks?: string[]}} ChatEvent
 */

export {};
