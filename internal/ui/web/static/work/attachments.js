import { fill, h, icon, iconButton } from "../lib/dom.js";
import { bytes } from "../lib/format.js";
import { keep, recall } from "./draft.js";

/** @typedef {import("../lib/types.js").Image & {name: string}} Attachment */

const imageTypes = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const limits = { count: 20, image: 20 << 20, text: 4 << 20 };

/** @param {import("../lib/types.js").Image} image */
export function picture(image) {
  if (!imageTypes.includes(image.media_type) || !image.data) return h("span", { class: "badge" }, "image");
  return h("img", { class: "picture", alt: "Attached image", src: `data:${image.media_type};base64,${image.data}` });
}

/** What came back with a message, to be sent again. @param {Pick<import("../lib/types.js").ClientRequest, "images" | "files">} message @returns {Attachment[]} */
export function attachmentsOf({ images = [], files = [] }) {
  /** @param {string} text */
  const encoded = (text) => btoa(Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join(""));
  return [...images.map((image) => ({ name: "image", ...image })), ...files.map(({ name, text }) => ({ name, media_type: "text/plain", data: encoded(text) }))];
}

/** The files that go with the message being written. The server tells images from text. */
export class Attachments {
  element = h("div", { class: "attachments row wrap" });
  /** @type {Attachment[]} */
  items = [];
  #draft;

  /** @param {string} draft names the place where they are kept */
  constructor(draft) {
    this.#draft = draft;
    this.set(recall(sessionStorage, `files.${draft}`, []));
  }

  /** @param {string} draft */
  move(draft) {
    keep(sessionStorage, `files.${this.#draft}`, []);
    this.#draft = draft;
    this.set(this.items);
  }

  /** @param {Attachment[]} items */
  set(items) {
    this.items = items;
    const kept = keep(sessionStorage, `files.${this.#draft}`, items);
    const chips = items.map((item) => {
      const remove = iconButton("close", `Remove ${item.name}`, () => this.set(this.items.filter((other) => other !== item)));
      return h("span", { class: "chip row" }, imageTypes.includes(item.media_type) ? picture(item) : icon("file", "dim"), h("span", { class: "clip" }, item.name), remove);
    });
    fill(this.element, chips, !kept && h("span", { class: "warn" }, "These are too large to outlast a reload.")).hidden = items.length === 0;
  }

  /** @param {File} file */
  async add(file) {
    const limit = imageTypes.includes(file.type) ? limits.image : limits.text;
    if (file.size > limit) throw new Error(`${file.name} is larger than the limit of ${bytes(limit)}: put it in the project, and name it as @FILE`);
    if (this.items.length >= limits.count) throw new Error(`a message takes at most ${limits.count} files`);
    const data = await base64(file);
    this.set([...this.items, { name: file.name, media_type: file.type, data }]);
  }
}

/** @param {File} file @returns {Promise<string>} */
function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(`${file.name} could not be read: if it is a folder, attach the files in it`));
    reader.readAsDataURL(file);
  });
}
