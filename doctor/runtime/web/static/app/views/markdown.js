// Renders untrusted Markdown. Its HTML stays text, and it can load nothing.

import { DOMPurify, hljs, MarkdownIt } from "../../vendor/prose.js";
import { html, useLayoutEffect, useRef } from "../../vendor/ui.js";

// Beyond these lengths the work would be felt, so the text is shown as it is.
const LONGEST_MARKDOWN = 100_000;
const LONGEST_HIGHLIGHT = 10_000;
const WEB_ADDRESS = /^(https?:\/\/|mailto:)/i;

const parser = new MarkdownIt({ html: false, linkify: true, breaks: true, highlight });
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
parser.renderer.rules.image = (tokens, index) => {
  const { escapeHtml } = parser.utils;
  const image = tokens[index];
  const words = escapeHtml(`[Image${image.content && `: ${image.content}`}]`);
  return `<a href="${escapeHtml(image.attrGet("src"))}">${words}</a>`;
};

// The page's policy forbids inline styles, which is how a column's alignment comes.
parser.core.ruler.push("align", ({ tokens }) => {
  for (const token of tokens.filter((each) => each.attrGet("style"))) {
    token.attrs = [["class", token.attrGet("style").replace("text-align:", "align-")]];
  }
});

const ALLOWED = {
  ALLOWED_TAGS: (
    "a blockquote br code em h1 h2 h3 h4 h5 h6 hr li ol p pre s span strong " +
    "table tbody td th thead tr ul"
  ).split(" "),
  ALLOWED_ATTR: ["class", "href", "start"],
  RETURN_DOM_FRAGMENT: true,
};

DOMPurify.addHook("afterSanitizeAttributes", (node) => {
  if (node.matches("pre, table")) node.tabIndex = 0;
  // A message's headings rank below the page's own.
  if (node.matches("h1, h2, h3, h4, h5, h6")) node.setAttribute("aria-level", "2");
  if (!node.matches("a[href]")) return;
  node.title = node.getAttribute("href");
  // Codex links to files by their paths, which lead nowhere in a browser.
  if (WEB_ADDRESS.test(node.title)) Object.assign(node, { target: "_blank", rel: "noreferrer" });
  else node.removeAttribute("href");
});

function highlight(code, language) {
  const isWanted = code.length <= LONGEST_HIGHLIGHT && hljs.getLanguage(language);
  return isWanted ? hljs.highlight(code, { language }).value : "";
}

export function Markdown({ text }) {
  return text.length > LONGEST_MARKDOWN
    ? html`<div class="prose verbatim">${text}</div>`
    : html`<${Rendered} text=${text} />`;
}

function Rendered({ text }) {
  const box = useRef();
  useLayoutEffect(() => {
    box.current.replaceChildren(DOMPurify.sanitize(parser.render(text), ALLOWED));
  }, [text]);
  return html`<div class="prose" dir="auto" ref=${box} />`;
}
