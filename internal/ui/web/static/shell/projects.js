import { get } from "../lib/api.js";
import { dialog, h } from "../lib/dom.js";
import { baseName, counted } from "../lib/format.js";
import { Menu } from "../lib/menu.js";

/** Offers the projects that have sessions, and any folder by its path. @param {string} present @param {(dir: string) => void} open */
export async function chooseProject(present, open) {
  /** @type {{projects: {dir: string, name: string, sessions: number}[]}} */
  const { projects } = await get("/projects");
  const input = h("input", { autofocus: true, "aria-label": "Project", placeholder: "Filter, or type a path that begins with / or ~", spellcheck: "false" });
  const menu = new Menu(input, "Projects");
  const box = dialog("Choose a project", input, menu.element);
  /** @param {string} dir @param {string} [more] */
  const item = (dir, more) => ({ label: baseName(dir), detail: more ? `${dir} · ${more}` : dir, current: dir === present, pick: () => (box.close(), open(dir)) });
  async function offer() {
    const text = input.value.trim();
    if (!/^[/~]/.test(text)) {
      return menu.show(projects.filter(({ dir }) => dir.toLowerCase().includes(text.toLowerCase())).map(({ dir, sessions }) => item(dir, counted(sessions, "session"))));
    }
    menu.show([item(text, "as typed")]);
    /** @type {{folders: string[]}} */
    const { folders } = await get("/folders", { path: text }).catch(() => ({ folders: [] }));
    if (input.value.trim() !== text || folders.length === 0) return;
    menu.show([...(text.endsWith("/") ? [item(text, "this folder")] : []), ...folders.map((dir) => item(dir))]);
  }
  input.addEventListener("input", offer);
  input.addEventListener("keydown", (event) => menu.key(event));
  await offer();
}
