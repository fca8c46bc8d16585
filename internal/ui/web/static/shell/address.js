// The page's place, which is all in the fragment of its address.

/**
 * @typedef {object} Address
 * @property {string} project
 * @property {string} session
 * @property {string} chat for a chat that has no session yet
 * @property {string} view
 * @property {boolean} bench whether the workbench is open
 * @property {Record<string, Record<string, string>>} params by view
 */

/** @returns {Address} */
export function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  /** @type {Address["params"]} */
  const params = Object.create(null);
  for (const [key, value] of fields) {
    const [view, name] = key.split(".");
    if (name) params[view] = { ...params[view], [name]: value };
  }
  /** @param {string} name */
  const field = (name) => fields.get(name) ?? "";
  return { project: field("project"), session: field("session"), chat: field("chat"), view: field("view") || "chat", bench: fields.has("bench"), params };
}

/** @param {Partial<Address>} address */
export function fragment({ project, session, chat, view, bench, params = {} }) {
  const own = Object.entries(params).flatMap(([view, fields]) => Object.entries(fields).map(([name, value]) => [`${view}.${name}`, value]));
  const fields = [["project", project], ["session", session], ["chat", session ? "" : chat], ["view", view === "chat" ? "" : view], ["bench", bench ? "1" : ""], ...own];
  return "#" + String(new URLSearchParams(/** @type {string[][]} */ (fields.filter(([, value]) => value)))).replaceAll("%2F", "/");
}
