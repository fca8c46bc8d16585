// Calls to the server, which docs/reference.md describes. Paths are below /api/v1.

export const tokenKey = "lode.v1.token";

/** `status` is 0 if the server could not be reached. */
export class ApiError extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @typedef {Record<string, string | number | boolean | undefined>} Query */

/** Stores a token only if the server accepts it, as every tab shares the stored one. @param {string} token */
export async function adoptToken(token) {
  const response = await fetch("/api/v1/chats", { headers: { Authorization: `Bearer ${encodeURIComponent(token)}` } }).catch(() => undefined);
  if (response?.ok) localStorage.setItem(tokenKey, token);
}

/** Gives only a good response. A refused token is also announced as "unauthorized" on the window. @param {string} path @param {RequestInit} [init] */
export async function request(path, init) {
  const token = encodeURIComponent(localStorage.getItem(tokenKey) ?? "");
  const response = await fetch("/api/v1" + path, { ...init, headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" } }).catch((error) => {
    throw init?.signal?.aborted ? error : new ApiError("lode cannot be reached: is `lode web` still running?", 0);
  });
  if (response.ok) return response;
  if (response.status === 401) window.dispatchEvent(new Event("unauthorized"));
  const { error } = await response.json().catch(() => ({}));
  throw new ApiError(error ?? `the server answered ${response.status}`, response.status);
}

/** @param {string} method @param {string} path @param {unknown} body @param {AbortSignal} [signal] @returns {Promise<any>} */
export async function call(method, path, body, signal) {
  const response = await request(path, { method, signal, body: JSON.stringify(body) });
  return response.status === 204 ? undefined : response.json();
}

/** @param {string} path @param {Query} [query] @param {AbortSignal} [signal] */
export function get(path, query = {}, signal) {
  const given = new URLSearchParams(Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]])));
  return call("GET", given.size > 0 ? `${path}?${given}` : path, undefined, signal);
}

/** A WebSocket can have no header for the token, which goes as a subprotocol. @param {string} path @param {Record<string, string>} query */
export function socket(path, query) {
  return new WebSocket(`ws://${location.host}/api/v1${path}?${new URLSearchParams(query)}`, ["lode", localStorage.getItem(tokenKey) ?? "none"]);
}

/** @param {string} path @param {unknown} [body] @param {AbortSignal} [signal] */
export function post(path, body, signal) {
  return call("POST", path, body, signal);
}
