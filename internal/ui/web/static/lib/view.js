// The contract between the shell and a view. A view is a module that exports `mount`, and has a line in views.js.
// Its root is an empty flex column that fills its place and scrolls. It is mounted anew when the chat or its session changes.

/**
 * @typedef {object} Context
 * @property {string} project the project's folder
 * @property {string} chat the id of the open chat
 * @property {string} session the id of its session, empty until the first message
 * @property {import("./chat.js").State} state the latest
 * @property {import("./types.js").Question | undefined} question the one that is open
 * @property {(listener: (event: import("./types.js").ChatEvent) => void) => () => void} subscribe
 *   gives the chat's events from now on, until the function that it returns is called or the view is disposed of
 * @property {Record<string, string>} params the view's own part of the address, which survives a reload
 * @property {(params: Record<string, string>) => void} setParams replaces them, and tells nobody
 * @property {(listener: (params: Record<string, string>) => void) => void} onParams
 *   hears of `go` to this view while it is mounted; a view that does not listen is mounted anew instead
 * @property {(view: string, params?: Record<string, string>) => void} go shows "chat", "bench", "search", "usage" or "debug"
 * @property {(path: string, line?: number) => void} openFile goes to "bench" with `file` and `line`
 * @property {(round: string | number) => void} openRound goes to "debug" with `round`
 * @property {(session: string) => void} openSession takes up another session or branch, in the same view
 * @property {(text: string) => void} insert adds text to the message being written, and shows the conversation
 */

/** @typedef {(root: HTMLElement, context: Context) => (() => void) | Promise<() => void>} Mount */

export {};
