// Each expression's tokens, as chips.

/** @import { Inspection } from "./types.js" */
import { byId, element } from "./dom.js";
import { counted } from "./wording.js";

const KINDS = new Map([["[UNK]", "unknown"], ["[CLS]", "special"], ["[SEP]", "special"]]);

/**
 * @param {string} kind
 * @param {string} token
 * @param {string | number} note
 */
function chip(kind, token, note) {
  return element("li", { class: `chip ${kind}` }, element("span", {}, token), element("small", {}, String(note)));
}

/** @param {Inspection} inspection */
export function showTokens({ summary: { meta, options }, tensors, uncut }) {
  const ids = tensors.get("input_ids");
  byId("text").hidden = !ids;
  if (!ids || !meta.expressions) return;

  const width = ids.shape[1];
  const rows = meta.expressions.map(({ tokens, truncated }, row) => {
    const chips = tokens.map((token, i) => chip(KINDS.get(token) ?? "word", token, ids.at(row * width + i)));
    const facts = [counted(tokens.length, "token")];

    const unknown = tokens.filter((token) => KINDS.get(token) === "unknown").length;
    if (unknown > 0) facts.push(`${unknown} not in the vocabulary`);

    const padding = width - tokens.length;
    if (padding > 0) chips.push(chip("padding", `[PAD] × ${padding}`, ids.at(row * width + tokens.length)));

    if (truncated && uncut) {
      const whole = uncut[row];
      // With keep_sep, [SEP] survives in the place of the last word that would fit.
      const lost = options.keep_sep ? whole.tokens.slice(tokens.length - 1, whole.truncated ? undefined : -1) : whole.tokens.slice(tokens.length);
      chips.push(...lost.map((token) => chip("cut", token, "cut")));
      if (whole.truncated) chips.push(chip("cut", "…", "cut"));
      facts.push(`${whole.truncated ? "over " : ""}${lost.length} cut by max_tokens, which the model never sees`);
    }
    return element("div", {}, element("ol", { class: "chips" }, ...chips), element("p", { class: "hint" }, facts.join(" · ")));
  });
  byId("tokens").replaceChildren(...rows);
  byId("token-facts").textContent = `${counted(rows.length, "expression")} of ${width} ids`;
}
