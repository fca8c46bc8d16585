import { ApiError, call, get, post, request } from "./api.js";

/** @import { Answer, ChatEvent, Completion, Listing, Page, Question } from "./types.js" */
/** @typedef {Listing["state"]} State as in a `state` event, without its type */
/** @typedef {{type: "link", status: "lost" | "parked" | "closed"}} Link the page's own word on its connection; a `hello` says that it stands again */

/** The server sends something at least every 15 seconds, so a longer silence is a dead connection. */
const silenceMs = 40_000;

/** A chat that is open in the server, and its stream of events. */
export class Chat {
  /** @type {Set<(event: ChatEvent) => void>} */
  #listeners = new Set();
  #life = new AbortController();
  /** @type {number | undefined} */
  #seq;
  #wanted;
  #spoken = false;
  /** The open question. @type {Question | undefined} */
  question;

  /** Opens a new chat in a folder, or takes up a session. @param {{dir?: string, session?: string}} where */
  static async open(where) {
    return new Chat(await post("/chats", where));
  }

  /** Joins one that is open. @param {string} id */
  static async join(id) {
    return new Chat(await get(`/chats/${encodeURIComponent(id)}`), "");
  }

  /** @param {Listing} listing */
  constructor(listing, wanted = listing.session) {
    this.id = listing.id;
    this.state = listing.state;
    this.#wanted = wanted;
  }

  /** Empty until something has been said in it, as only then is it sure to be kept. */
  get session() {
    const id = this.state.session || this.#wanted;
    return this.#spoken || id === this.#wanted ? id : "";
  }

  /** @param {(event: ChatEvent) => void} listener */
  subscribe(listener) {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** @param {{text: string, files?: {name: string, data: string}[], follow_up?: boolean}} input */
  submit(input) {
    return post(`/chats/${this.id}/input`, input);
  }

  /** @param {number} id @param {Answer} answer */
  answer(id, answer) {
    return post(`/chats/${this.id}/answer`, { id, ...answer });
  }

  stop() {
    return post(`/chats/${this.id}/stop`);
  }

  /** @param {string} before @returns {Promise<Completion[]>} */
  async complete(before) {
    return (await post(`/chats/${this.id}/complete`, { before })).completions;
  }

  /** @param {number} before @returns {Promise<Page>} */
  history(before) {
    return get(`/chats/${this.id}/history`, { before });
  }

  /** Stops its work, and closes it in the server. */
  close() {
    this.leave();
    return call("DELETE", `/chats/${this.id}`, undefined);
  }

  /** Ends the stream. Work in the server goes on. */
  leave() {
    this.#life.abort();
  }

  /** Streams events, from a `reset` on, until `leave`. How the connection stands is told in `link` events. */
  async follow() {
    this.leave();
    const { signal } = (this.#life = new AbortController());
    this.#seq = undefined;
    /** @param {Link["status"]} status */
    const tell = (status) => signal.aborted || this.#emit({ type: "link", status });
    for (let wait = 250; !signal.aborted; wait = Math.min(2 * wait, 4000)) {
      const ending = await this.#read(signal, () => (wait = 250)).catch((error) => (error instanceof ApiError ? error.status : 0));
      if (ending === 401) return;
      if (ending === 404 || ending === "closed") return void tell("closed");
      tell(ending === "parked" ? "parked" : "lost");
      await (ending === "parked" ? userReturns() : new Promise((done) => setTimeout(done, wait)));
    }
  }

  /** @param {AbortSignal} life @param {() => void} connected */
  async #read(life, connected) {
    const silence = new AbortController();
    const after = this.#seq === undefined ? "" : `?after=${this.#seq}`;
    const response = await request(`/chats/${this.id}/events${after}`, { signal: AbortSignal.any([life, silence.signal]) });
    const reader = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
    connected();
    for (let rest = ""; ; ) {
      const timer = setTimeout(() => silence.abort(), silenceMs);
      const { done, value } = await reader.read().finally(() => clearTimeout(timer));
      if (done) return "lost";
      const lines = value.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? "";
      for (const line of lines) {
        if (!line.startsWith("data: ") || life.aborted) continue;
        const event = JSON.parse(line.slice("data: ".length));
        if (event.type === "closed" || event.type === "parked") return /** @type {string} */ (event.type);
        this.#seq = event.seq ?? this.#seq;
        this.#emit(event);
      }
    }
  }

  /** @param {ChatEvent} event */
  #emit(event) {
    if (event.type === "state") this.state = event;
    else if (event.type === "reset") this.#spoken = event.earlier > 0 || event.events.some(speaks);
    else this.#spoken ||= speaks(event);
    if (["question", "settled", "hello", "reset"].includes(event.type)) this.question = event.type === "question" ? event : undefined;
    for (const listener of [...this.#listeners]) {
      try {
        listener(event);
      } catch (error) {
        reportError(error); // one view's fault must not end the stream
      }
    }
  }
}

/** @param {ChatEvent} event */
function speaks(event) {
  return event.type === "user" || event.type === "start";
}

function userReturns() {
  return new Promise((done) => ["focus", "pointerdown", "keydown"].forEach((name) => window.addEventListener(name, done, { once: true })));
}
