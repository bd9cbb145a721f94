import { effect, html, render } from "../vendor/ui.js";
import { start } from "./gateway/link.js";
import { everything } from "./state/catalog.js";
import { waiting } from "./state/chats.js";
import { route } from "./state/route.js";
import { pageTitle } from "./views/parts.js";
import { App, loadOtherViews } from "./views/shell.js";

start();
render(html`<${App} />`, document.getElementById("app"));

effect(() => {
  const count = waiting.value.length ? `(${waiting.value.length}) ` : "";
  document.title = `${count}${pageTitle.value && `${pageTitle.value} · `}Codex Doctor`;
});

effect(function () {
  if (route.value.view === "sessions" && !everything.hosts.value.length) return;
  this.dispose();
  // Let the first rows be painted before anything else is fetched.
  requestAnimationFrame(() => setTimeout(loadOtherViews));
});
