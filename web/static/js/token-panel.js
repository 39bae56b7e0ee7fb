// Each expression's tokens, as chips.

/** @import { Expression, Inspection } from "./types.js" */
import { byId, element } from "./dom.js";
import { counted } from "./wording.js";

/** @param {string} token */
function kindOf(token) {
  if (token === "[UNK]") return "unknown";
  return /^(\[[A-Z]+\]|<\|?\w+\|?>)$/.test(token) ? "special" : "word";
}

/**
 * The tokens of the whole expression that the cut one lacks. It may have kept the end token, in the place of a word.
 * @param {string[]} kept
 * @param {Expression} whole
 */
function lostTokens(kept, whole) {
  const last = kept.length - 1;
  if (kept[last] === whole.tokens[last]) return whole.tokens.slice(kept.length);
  return whole.tokens.slice(last, whole.tokens.at(-1) === kept[last] ? -1 : undefined);
}

/**
 * @param {string} kind
 * @param {string} token
 * @param {string | number} note
 */
function chip(kind, token, note) {
  return element("li", { class: `chip ${kind}` }, element("span", {}, token), element("small", {}, String(note)));
}

/** @param {Inspection} inspection */
export function showTokens({ text }) {
  byId("text").hidden = !text;
  if (!text) return;

  const { expressions, uncut, tensors: { input_ids: { shape: [, width], data: ids = [] } } } = text;
  const rows = expressions.map(({ tokens, truncated }, row) => {
    const chips = tokens.map((token, i) => chip(kindOf(token), token, ids[row * width + i]));
    const facts = [counted(tokens.length, "token")];

    const unknown = tokens.filter((token) => kindOf(token) === "unknown").length;
    if (unknown > 0) facts.push(`${unknown} not in the vocabulary`);

    const padding = width - tokens.length;
    if (padding > 0) chips.push(chip("padding", `padding × ${padding}`, ids[row * width + tokens.length]));

    if (truncated && uncut) {
      const whole = uncut[row];
      const lost = lostTokens(tokens, whole);
      chips.push(...lost.map((token) => chip("cut", token, "cut")));
      if (whole.truncated) chips.push(chip("cut", "…", "cut"));
      facts.push(`${whole.truncated ? "over " : ""}${lost.length} cut by max_tokens, which the model never sees`);
    }
    return element("div", {}, element("ol", { class: "chips" }, ...chips), element("p", { class: "hint" }, facts.join(" · ")));
  });
  byId("tokens").replaceChildren(...rows);
  byId("token-facts").textContent = `${counted(rows.length, "expression")} of ${width} ids`;
}
