// Gathers all that the page shows of a request. The calls go one after another, so that none waits in the server's queue.

/** @import { Call, Inspection, Summary, Tensor } from "./types.js" */
import { send, withOptions } from "./api.js";
import { originalOf } from "./original.js";
import { readSafetensors } from "./safetensors.js";

/**
 * @param {Call} call
 * @param {number} mostTokens The highest max_tokens that the server takes.
 * @param {AbortSignal} signal
 * @returns {Promise<Inspection>}
 */
export async function inspect(call, mostTokens, signal) {
  /** @param {Record<string, string>} options */
  const vary = (options) => send(withOptions(call, options), signal);
  /** @param {Record<string, string>} options */
  const fetchTensors = async (options) => {
    const reply = await vary({ ...options, format: "safetensors" });
    return { ...readSafetensors(await reply.arrayBuffer()), timing: reply.headers.get("Server-Timing") ?? "" };
  };

  /** @type {Summary} */
  const summary = await (await vary({ format: "summary" })).json();
  const { images, expressions } = summary.meta;
  const { tensors: reply, timing } = await fetchTensors({});
  const tensors = underOwnNames(reply, summary.options.outputs);

  const needed = [...(images?.length ? ["pixel_values"] : []), ...(expressions?.length ? ["input_ids"] : [])];
  const missing = needed.filter((name) => !tensors.has(name));
  if (missing.length > 0) {
    (await fetchTensors({ outputs: missing.join() })).tensors.forEach((tensor, name) => tensors.set(name, tensor));
  }

  const roomy = { outputs: "input_ids", max_tokens: String(mostTokens), keep_sep: "false" };
  const uncut = expressions?.some(({ truncated }) => truncated) ? (await fetchTensors(roomy)).meta.expressions : undefined;
  if (!images?.length) return { summary, reply, tensors, timing, uncut };

  const view = await createImageBitmap(await (await vary({ format: "png" })).blob());
  return { summary, reply, tensors, timing, uncut, pictures: { view, original: await originalOf(call, summary, signal) } };
}

/**
 * @param {Map<string, Tensor>} reply
 * @param {string[]} outputs TENSOR or TENSOR:NAME.
 */
function underOwnNames(reply, outputs) {
  if (outputs.length === 0) return new Map(reply);
  return new Map(
    outputs.map((entry) => {
      const [own] = entry.split(":");
      return [own, /** @type {Tensor} */ (reply.get(entry.slice(own.length + 1) || own))];
    }),
  );
}
