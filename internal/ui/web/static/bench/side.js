// A second conversation, for questions while the main one works. It opens when it is first shown.

import { post } from "../lib/api.js";
import { Chat } from "../lib/chat.js";
import { fill, h, reason } from "../lib/dom.js";
import { Conversation } from "../work/conversation.js";

const welcome = () => [
  h("h2", null, "Ask on the side"),
  h("p", { class: "dim" }, "This chat can search and read the project, and change nothing. It runs beside the main conversation, and neither sees the other."),
];

/** @type {import("./bench.js").Panel} */
export function side(root, context, badge) {
  /** @type {Conversation | undefined} */
  let conversation;
  /** @type {Promise<void> | undefined} */
  let opening;
  let disposed = false;

  async function open() {
    const [listing] = await Promise.all([post(`/chats/${context.chat}/side`), Conversation.styled()]);
    if (disposed) return;
    const chat = new Chat(listing);
    conversation = new Conversation(chat, { openFile: context.openFile, name: "Side chat", welcome: welcome() });
    const { field } = conversation.composer;
    chat.subscribe((event) => {
      if (event.type !== "state") return;
      badge(event.busy && event.model ? "working" : "");
      if (!event.busy) field.placeholder = "Ask about the code · @ files";
    });
    fill(root, conversation.element);
  }

  /** @param {unknown} error */
  function failed(error) {
    opening = undefined;
    fill(root, h("p", { class: "empty", role: "alert" }, reason(error), " ", h("button", { class: "link", onclick: show }, "Try again")));
  }

  function show() {
    opening ??= open().catch(failed);
  }

  return {
    show,
    focus: () => void opening?.then(() => root.hidden || conversation?.focus()),
    dispose() {
      disposed = true;
      conversation?.dispose();
    },
  };
}
