// The series that the charts draw of a session's requests.

/** @import { Figures, Request } from "./types.js" */

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {string} tone the class that colours it
 * @property {(of: Request | Figures) => number} value
 */

/** @type {Series[]} */
export const tokenSeries = [
  { name: "Cached input", tone: "u-cached", value: (r) => r.usage.cached_tokens },
  { name: "Fresh input", tone: "u-fresh", value: (r) => r.usage.input_tokens - r.usage.cached_tokens },
  { name: "Output", tone: "u-output", value: (r) => r.usage.output_tokens },
];

/** @type {Series[]} */
export const sourceSeries = [
  ["Fixed prompt", "fixed_prompt"],
  ["Retrieved code", "retrieved_code"],
  ["File reads", "file_reads"],
  ["Command output", "command_output"],
  ["Subagents", "subagents"],
  ["Other", "other"],
].map(([name, source]) => ({ name, tone: `u-${source}`, value: (r) => r.estimated_input_by_source[source] ?? 0 }));

/** @type {Series[]} */
export const costSeries = [{ name: "Cost", tone: "u-cost", value: (r) => r.usage.estimated_cost_usd }];

/** @type {Record<string, string | undefined>} */
const steps = { plan: "Plan", act: "Act", reflect: "Reflect", subagent: "Subagent", summarise: "Summary", remember: "Memory" };

/** What a request was for. @param {Request} request */
export function purpose(request) {
  return steps[request.step] ?? request.step;
}

/** @param {Request} request */
export function inConversation(request) {
  return ["plan", "act", "reflect"].includes(request.step);
}
