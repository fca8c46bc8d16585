// Reading one branch of a saved session.
import { get } from "../lib/api.js";

/** @typedef {ReturnType<typeof journal>} Journal */

/** @param {string} session @param {number} at the branch's last entry, or 0 for the present one */
export function journal(session, at) {
  /** @param {string} path @returns {Promise<any>} */
  const read = (path) => get(`/sessions/${encodeURIComponent(session)}/${path}${at ? `?at=${at}` : ""}`);
  return {
    session,
    /** @returns {Promise<import("./types.js").Trace>} */
    trace: () => read("trace"),
    /** @param {number} entry of the reply, or 0 for the next request @returns {Promise<import("./types.js").Request>} */
    request: (entry) => read(`requests/${entry || "next"}`),
    /** @returns {Promise<import("./types.js").Budget>} */
    budget: () => read("context"),
    /** @param {number} entry @returns {Promise<import("./types.js").Payload>} */
    payload: (entry) => read(`entries/${entry}`),
  };
}
