// What narrows a search. Each control's name is its key in the page's address.

import { h } from "../lib/dom.js";

/** @param {Record<string, string>} params */
export function filters(params) {
  const text = { autocomplete: "off", spellcheck: "false" };
  const paths = h("input", { ...text, name: "paths", value: params.paths, "aria-label": "Paths", placeholder: "Paths: src/**, !*_test.go", class: "grow" });
  const langs = h("input", { ...text, name: "langs", value: params.langs, "aria-label": "Languages", placeholder: "Languages: go, ts", size: 16 });
  const mode = h("select", { name: "mode", "aria-label": "Match by" },
    [["", "Usual matching"], ["hybrid", "Words and meaning"], ["bm25", "Words only"], ["dense", "Meaning only"]].map(([value, name]) =>
      h("option", { value, selected: value === params.mode }, name)));
  const files = h("input", { type: "checkbox", name: "files", checked: Boolean(params.files) });
  /** A comma between braces is a glob's own. @param {string} list */
  const items = (list) => list.split(/,(?![^{]*\})/).map((item) => item.trim()).filter(Boolean);
  return {
    element: h("div", { class: "s-filters row wrap" }, paths, langs, mode, h("label", { class: "row" }, files, "One for each file")),
    /** Takes away the other modes, and reports whether one of them was chosen. @param {string[]} modes */
    offer(modes) {
      const chosen = mode.value;
      for (const option of [...mode.options]) if (option.value && !modes.includes(option.value)) option.remove();
      return mode.value !== chosen;
    },
    params: () => ({ paths: paths.value, langs: langs.value, mode: mode.value, files: files.checked ? "1" : "" }),
    request: () => ({ globs: items(paths.value), langs: items(langs.value), mode: mode.value, one_per_file: files.checked }),
  };
}
