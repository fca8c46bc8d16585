// The edits to a request. They are kept for as long as the browser's tab, also after they have been run.

/** @typedef {import("./types.js").Request} Request */
/**
 * A message of the edited request. One with an `index` has `text` and `calls` only where they differ from the original's.
 * @typedef {{index?: number, role?: string, text?: string, calls?: import("./types.js").Call[], call_id?: string, moved?: boolean, removed?: boolean}} Item
 */
/** @typedef {{system?: string, items: Item[]}} Draft */

/** Holds what the browser's storage has no room for. @type {Map<string, string>} */
const unsaved = new Map();

/** @param {string} session @param {number} through */
const keyOf = (session, through) => `lode.edit.1.${session}.${through}`;

/** @param {string} key */
const stored = (key) => unsaved.get(key) ?? sessionStorage.getItem(key);

/** @param {string} session @param {number} through */
export function hasDraft(session, through) {
  return stored(keyOf(session, through)) !== null;
}

/** @param {Request} request @returns {Draft} */
export function untouched(request) {
  return { items: request.messages.map(({ index }) => ({ index })) };
}

/** @param {string} session @param {Request} request @returns {Draft} */
export function loadDraft(session, request) {
  const text = stored(keyOf(session, request.through));
  return text ? JSON.parse(text) : untouched(request);
}

/** @param {Draft} draft */
export function isEdited({ system, items }) {
  return system !== undefined || items.some((item, i) => item.index !== i || item.removed || item.text !== undefined || item.calls);
}

/** Returns whether the draft will outlast a reload. @param {string} session @param {Request} request @param {Draft} draft */
export function saveDraft(session, request, draft) {
  const key = keyOf(session, request.through);
  const text = JSON.stringify(draft);
  unsaved.delete(key);
  try {
    if (isEdited(draft)) sessionStorage.setItem(key, text);
    else sessionStorage.removeItem(key);
    return true;
  } catch {
    unsaved.set(key, text);
    return false;
  }
}

/** An item as it now reads. @param {Request} request @param {Item} item */
export function reading(request, item) {
  const original = item.index === undefined ? undefined : request.messages[item.index];
  return { role: "user", text: "", ...original, ...item };
}

/** The messages that a move took out of their order. The server takes those only as new ones. @param {Draft} draft */
export function displaced(draft) {
  const kept = draft.items.flatMap((item) => (item.removed || item.index === undefined ? [] : { item, index: item.index }));
  /** @type {Set<Item>} */
  const out = new Set();
  let last = -1;
  kept.forEach(({ item, index }, i) => {
    const next = item.moved ? kept.slice(i + 1).find((later) => !later.item.moved) : undefined;
    if (index < last || (next && index > next.index)) out.add(item);
    else last = index;
  });
  return out;
}

/** The body of the `edit` route. @param {Request} request @param {Draft} draft */
export function editBody(request, draft) {
  const out = displaced(draft);
  const messages = draft.items
    .filter((item) => !item.removed)
    .map((item) => {
      if (item.index !== undefined && !out.has(item)) return { index: item.index, text: item.text, calls: item.calls };
      const { role, text, calls, call_id } = reading(request, item);
      const bare = calls?.map((call) => ({ id: call.id, name: call.name, arguments: call.arguments }));
      return { role, text, calls: role === "assistant" ? bare : undefined, call_id: role === "tool" ? call_id : undefined };
    });
  return { through: request.through, system: draft.system, messages };
}
