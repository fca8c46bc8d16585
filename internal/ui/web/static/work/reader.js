import { get } from "../lib/api.js";
import { h, toast } from "../lib/dom.js";
import { Feed } from "./feed.js";

/**
 * A saved conversation that no chat has open, to be read only. It fills a flex column.
 * @param {string} session @param {import("../lib/dom.js").Child} foot stands where the composer would
 */
export async function reader(session, foot) {
  const pages = h("div");
  /** @type {number | undefined} */
  let before;
  const earlier = h("button", { class: "earlier", onclick: () => load().catch(toast) }, "Show earlier messages");
  const view = h("div", { class: "scroll", role: "log", "aria-label": "Conversation", tabindex: 0 }, h("div", { class: "column" }, earlier, pages));

  async function load() {
    const wanted = before;
    /** @type {import("../lib/types.js").Page} */
    const page = await get(`/sessions/${encodeURIComponent(session)}/history`, wanted ? { before: wanted } : {});
    if (wanted !== before) return;
    const feed = new Feed(() => toast("Files can be shown only in a session that is open."));
    for (const event of page.events) feed.take(event);
    feed.settle();
    const fromEnd = view.scrollHeight - view.scrollTop;
    pages.prepend(feed.element);
    before = page.earlier;
    earlier.hidden = !before;
    view.scrollTop = view.scrollHeight - fromEnd;
  }

  await load();
  return h("section", { class: "conversation reader" }, h("div", { class: "scroller" }, view), h("div", { class: "column dock" }, foot));
}
