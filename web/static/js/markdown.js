// The Markdown that the spec uses: headings, paragraphs, lists, tables, fenced code, and within them code, bold and links.
// A library would give HTML, which the page's security policy refuses. This makes elements, and text stays text.

import { element } from "./dom.js";

/** @param {string} text */
export function inline(text) {
  return text.split(/(`[^`]+`|\*\*.+?\*\*|\[[^[\]]+\]\([^\s)]+\))/).map(
    /** @returns {Node | string} */
    (piece, i) => {
      if (i % 2 === 0) return piece;
      if (piece.startsWith("`")) return element("code", {}, piece.slice(1, -1));
      if (piece.startsWith("*")) return element("strong", {}, ...inline(piece.slice(2, -2)));
      const [label, href] = piece.slice(1, -1).split("](");
      return element("a", { href }, ...inline(label));
    },
  );
}

/**
 * @param {string} [text]
 * @param {(code: string) => HTMLElement} [codeBlock]
 * @returns {HTMLElement[]}
 */
export function markdown(text = "", codeBlock = (code) => element("pre", {}, code)) {
  return text.split(/^```.*\n?/m).flatMap((part, i) => {
    if (i % 2) return codeBlock(part.trimEnd());
    return part.split(/\n\s*\n|(?<=^#.*)\n/m).map((lines) => lines.trim()).filter(Boolean).map(block);
  });
}

/** @param {string} text */
function block(text) {
  const [, title] = text.match(/^#+ (.*)/) ?? [];
  if (title) return element("h2", { id: title.toLowerCase().replace(/\W+/g, "-") }, ...inline(title));
  if (text.startsWith("- ")) return element("ul", {}, ...text.split(/^- /m).slice(1).map((item) => element("li", {}, ...inline(item))));
  if (!text.startsWith("|")) return element("p", {}, ...inline(text));

  const [head, , ...rows] = text.split("\n");
  /** @type {(tag: "th" | "td", line: string) => HTMLElement} */
  const row = (tag, line) =>
    element("tr", {}, ...line.trim().split(/(?<!\\)\|/).slice(1, -1).map((cell) => element(tag, {}, ...inline(cell.trim().replaceAll("\\|", "|")))));
  return element("table", { class: "prose" }, row("th", head), ...rows.map((line) => row("td", line)));
}
