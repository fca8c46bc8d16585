import { adoptToken, tokenKey } from "./lib/api.js";
import { showLocked } from "./shell/frame.js";
import { Shell } from "./shell/shell.js";

/** Takes a token out of the address, and gives it. @param {string} rest the fragment if nothing else is in it */
function takeToken(rest) {
  const fields = new URLSearchParams(location.hash.slice(1));
  const token = fields.get("token");
  if (!token) return "";
  fields.delete("token");
  history.replaceState(null, "", location.pathname + (fields.size > 0 ? `#${fields}` : rest));
  return token;
}

const offered = takeToken("");
if (offered) await adoptToken(offered);
// A server that was started again has a new token, which may be opened in this tab or in another.
window.addEventListener("popstate", async (event) => {
  const token = takeToken(sessionStorage.getItem("lode.v1.locked") ?? "");
  if (!token) return;
  event.stopImmediatePropagation();
  await adoptToken(token);
  location.reload();
});
window.addEventListener("storage", (event) => event.key === tokenKey && location.reload());
window.addEventListener("unauthorized", () => {
  sessionStorage.setItem("lode.v1.locked", location.hash);
  showLocked();
});
// A file that is dropped beside its target must not take the page's place.
for (const name of /** @type {const} */ (["dragover", "drop"])) window.addEventListener(name, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());

if (localStorage.getItem(tokenKey)) {
  const shell = new Shell();
  document.body.prepend(shell.element);
  await shell.start();
} else {
  showLocked();
}
