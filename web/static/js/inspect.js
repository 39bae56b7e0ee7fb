// Gathers all that the page shows of a request. The image and the text are asked for apart, so that typing uploads nothing.

/** @import { Call, Inspection, Options, OptionSchema, Query, Source, Summary } from "./types.js" */
import { send, sendVariants, withOptions } from "./api.js";
import { ImageInspector } from "./inspect-image.js";
import { inspectText, takesText } from "./inspect-text.js";
import { readSafetensors } from "./safetensors.js";

/** With it, the image's reply lists the token tensors too, under their names and in their order. */
const STAND_IN_EXPRESSION = "a";
const GROUPS_BESIDE_THE_IMAGE = new Set(["Text", "Restore"]);

export class Inspector {
  #images = new ImageInspector();
  #schemas;

  /** @param {Record<string, OptionSchema>} schemas */
  constructor(schemas) {
    this.#schemas = schemas;
  }

  /** Drops what is kept of the last image, and cancels its upload. */
  forget() {
    this.#images.forget();
  }

  /**
   * @param {Source} source
   * @param {Options} inForce
   * @param {AbortSignal} signal
   * @returns {Promise<Inspection>}
   */
  async inspect({ kind, call, planes = [], recordHasText }, inForce, signal) {
    if (kind === "sound" || kind === "text") this.forget();
    if (kind === "sound") return inspectSound(call, signal);

    let [textCall, imageCall] = [recordHasText ? call : undefined, call];
    if (call.parts) {
      const expressions = call.parts.filter(([name]) => name === "expression");
      const others = call.parts.filter(([name]) => name !== "expression");
      if (takesText(inForce)) others.push(["expression", STAND_IN_EXPRESSION]);
      if (expressions.length > 0) textCall = { ...call, path: "v1/tokenize", parts: expressions };
      imageCall = { ...call, query: this.#imageOptions(call.query), parts: others };
    }
    const [rest, text] = await Promise.all([
      kind === "text" ? summarize(call, signal) : this.#images.inspect(imageCall, planes, inForce),
      textCall && takesText(inForce) ? inspectText(textCall, Number(this.#schemas.max_tokens.maximum), signal) : undefined,
    ]);
    return { ...rest, text };
  }

  /** @param {Query} query */
  #imageOptions(query) {
    // The tokenizer decides whether the stand-in is taken.
    return Object.fromEntries(Object.entries(query).filter(([name]) => name === "tokenizer" || !GROUPS_BESIDE_THE_IMAGE.has(this.#schemas[name]["x-group"])));
  }
}

/**
 * @param {Call} call
 * @param {AbortSignal} signal
 * @returns {Promise<{summary: Summary, timing: string}>}
 */
async function summarize(call, signal) {
  const reply = await send(withOptions(call, { format: "summary" }), signal);
  return { summary: await reply.json(), timing: reply.headers.get("Server-Timing") ?? "" };
}

/**
 * @param {Call} call
 * @param {AbortSignal} signal
 * @returns {Promise<Inspection>}
 */
async function inspectSound(call, signal) {
  const { bodies: [summary, tensors], timing } = await sendVariants(call, ["summary", "safetensors"].map((format) => ({ ...call.query, format })), signal);
  return { summary: JSON.parse(await summary.text()), timing, features: readSafetensors(await tensors.arrayBuffer()).get("features") };
}
