// A development server's page. It comes through a proxy on another port, and so cannot reach this page or its token.

import { post } from "../lib/api.js";
import { fill, h, iconButton, reason } from "../lib/dom.js";

/** @import { PreviewView } from "./types.js" */

// It keeps its own origin, for its cookies and storage, and may not navigate this page.
const sandbox = "allow-scripts allow-same-origin allow-forms allow-modals allow-popups allow-downloads";

/** @type {import("./bench.js").Panel} */
export function preview(root, context, badge) {
  const saved = `lode.v1.preview ${context.project}`;
  /** @type {PreviewView | undefined} */
  let shown;
  let asked = 0;
  let offered = "";

  const address = h("input", { class: "grow mono", name: "address", "aria-label": "Address of the server", placeholder: "localhost:5173", autocomplete: "off", spellcheck: "false" });
  const again = iconButton("reload", "Reload", () => open(shown?.address ?? address.value));
  const apart = iconButton("outside", "Open in a tab", () => window.open(shown?.url, "_blank", "noopener,noreferrer"));
  const ports = h("div", { class: "toolbar b-ports", role: "group", "aria-label": "Servers of background jobs", hidden: true });
  const body = h("div", { class: "b-scroll b-preview" },
    h("p", { class: "empty" }, "Start a development server in the terminal and type its port above, or ask the agent to run one in the background."));
  apart.disabled = true;
  fill(root, h("form", { class: "toolbar", onsubmit: (event) => (event.preventDefault(), open(address.value)) }, address, again, apart), ports, body);

  /** @param {string} wanted */
  async function open(wanted) {
    if (!wanted.trim()) return address.focus();
    const turn = ++asked;
    address.value = wanted;
    /** @type {PreviewView | Error} */
    const answer = await post(`/chats/${context.chat}/preview`, { address: wanted }).catch((error) => error);
    if (turn !== asked) return;
    shown = answer instanceof Error ? undefined : answer;
    apart.disabled = !shown;
    if (!shown) return void fill(body, h("p", { class: "empty", role: "alert" }, reason(answer)));
    address.value = shown.address;
    sessionStorage.setItem(saved, shown.address);
    fill(body, h("iframe", { title: `Preview of ${shown.address}`, sandbox, referrerpolicy: "no-referrer", src: shown.url }));
  }

  function offer() {
    const servers = (context.state.jobs ?? []).flatMap(({ command, ports }) => (ports ?? []).map((port) => ({ command, port })));
    if (offered === (offered = JSON.stringify(servers))) return;
    fill(ports, servers.map(({ command, port }) =>
      h("button", { type: "button", title: command, onclick: () => open(`localhost:${port}`) }, `:${port}`, h("span", { class: "dim clip mono" }, command))));
    ports.hidden = !servers.length;
    badge(servers.length ? String(servers.length) : "");
  }

  context.subscribe((event) => event.type === "state" && offer());
  offer();
  return {
    show() {
      const last = sessionStorage.getItem(saved);
      if (last && !asked) void open(last);
    },
    focus: () => void (shown ?? address.focus()),
    dispose: () => void asked++,
  };
}
