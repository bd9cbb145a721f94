// Starts the page: connects, draws the first view, and keeps the tab's title current.

import { effect, html, render } from "../vendor/ui.js";
import { link, start } from "./gateway/link.js";
import { allSessions } from "./state/catalog.js";
import { route } from "./state/route.js";
import { pageTitle } from "./views/common.js";
import { needed } from "./views/inbox.js";
import { App, loadOtherViews } from "./views/shell.js";

// Painting placeholders first would hold up the sign-in, and so the rows that replace them.
const BLANK_MS = 400;

start();
await new Promise((resolve) => {
  setTimeout(resolve, BLANK_MS);
  effect(() => {
    const expectsRows = route.value.view === "sessions" && link.value.phase !== "signed-out";
    if (!expectsRows || allSessions.hosts.value.length) resolve();
  });
});
render(html`<${App} />`, document.getElementById("app"));

effect(() => {
  const count = needed.value ? `(${needed.value}) ` : "";
  document.title = `${count}${pageTitle.value && `${pageTitle.value} · `}Codex Doctor`;
});

effect(function () {
  if (route.value.view === "sessions" && !allSessions.hosts.value.length) return;
  this.dispose();
  // Let the first rows be painted before anything else is fetched.
  requestAnimationFrame(() => setTimeout(loadOtherViews));
});
