// The tokens of a request, and those that were cut.

/** @import { Call, Options, Query, Result, TextInspection } from "./types.js" */
import { send, withOptions } from "./api.js";

export const TOKEN_TENSORS = ["input_ids", "attention_mask", "token_type_ids"];

/** @param {Options} options */
export const takesText = ({ tokenizer }) => tokenizer !== "none";

/**
 * @param {Call} call
 * @param {number} mostTokens The highest max_tokens that the server takes.
 * @param {AbortSignal} signal
 * @returns {Promise<TextInspection>}
 */
export async function inspectText(call, mostTokens, signal) {
  /** @type {(options: Query) => Promise<Result>} */
  const tokenize = async (options) => (await send(withOptions(call, { ...options, format: "json", outputs: TOKEN_TENSORS.join() }), signal)).json();
  const { tensors, meta: { expressions = [], warnings = [] } } = await tokenize({});
  const isCut = expressions.some(({ truncated }) => truncated);
  const uncut = isCut ? (await tokenize({ max_tokens: String(mostTokens), keep_sep: "false" })).meta.expressions : undefined;
  return { tensors, expressions, warnings, uncut };
}
