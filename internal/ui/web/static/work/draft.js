// What the user has typed, kept in the browser.

/** @template T @param {Storage} store @param {string} key @param {T} fallback @returns {T} */
export function recall(store, key, fallback) {
  try {
    return JSON.parse(store.getItem(`lode.v1.${key}`) ?? "null") ?? fallback;
  } catch {
    return fallback;
  }
}

/** Reports whether there was room. What is empty is forgotten. @param {Storage} store @param {string} key @param {string | unknown[]} value */
export function keep(store, key, value) {
  store.removeItem(`lode.v1.${key}`);
  try {
    if (value.length > 0) store.setItem(`lode.v1.${key}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/** A project's last messages, walked with the arrow keys. */
export class History {
  #key;
  #back = 0;
  #unsent = "";

  /** @param {string} project */
  constructor(project) {
    this.#key = `history.${project}`;
  }

  /** @returns {string[]} */
  get #entries() {
    return recall(sessionStorage, this.#key, []);
  }

  /** @param {string} text */
  add(text) {
    this.#back = 0;
    if (text.length <= 10_000 && !text.startsWith("/login")) keep(sessionStorage, this.#key, [...this.#entries.filter((entry) => entry !== text), text].slice(-100));
  }

  /** The text that is `steps` further back, or null past either end. @param {number} steps @param {string} present */
  move(steps, present) {
    const entries = this.#entries;
    const back = this.#back + steps;
    if (back < 0 || back > entries.length) return null;
    if (this.#back === 0) this.#unsent = present;
    this.#back = back;
    return back === 0 ? this.#unsent : entries[entries.length - back];
  }
}
