// The picture before preprocessing.

/** @import { Call, Summary, Tensor } from "./types.js" */
import { send } from "./api.js";
import { readSafetensors } from "./safetensors.js";

const LONGEST_SIDE = 1280;

/** @type {WeakMap<File, ImageBitmap>} */
const drawn = new WeakMap();

/**
 * Prefers the browser's drawing, which shows what the uploader saw: transparency, colour profile and orientation.
 * Dataset records, and formats that the browser cannot draw, are decoded by the server.
 * @param {Call} call
 * @param {Summary} summary
 * @param {AbortSignal} signal
 */
export async function originalOf(call, summary, signal) {
  const file = call.parts?.find(([name]) => name === "image")?.[1];
  if (!(file instanceof File)) {
    const { index, split } = call.query;
    const query = { index, ...(split && { split }), auto_orient: String(summary.options.auto_orient) };
    return decodeOnServer({ path: call.path, query }, summary, signal);
  }
  const alone = /** @type {Call} */ ({ path: call.path, query: {}, parts: [["image", file]] });
  const picture = drawn.get(file) ?? (await createImageBitmap(file).catch(() => decodeOnServer(alone, summary, signal)));
  drawn.set(file, picture);
  return picture;
}

/**
 * @param {Call} call
 * @param {Summary} summary
 * @param {AbortSignal} signal
 */
async function decodeOnServer(call, { meta }, signal) {
  const isLarge = meta.images?.[0].ori_shape.some((side) => side > LONGEST_SIDE);
  const shrunk = { outputs: "pixel_values:original", size: String(LONGEST_SIDE), keep_ratio: "true", dtype: "uint8", layout: "hwc" };
  const options = isLarge ? shrunk : { outputs: "original" };
  const reply = await send({ ...call, query: { ...call.query, ...options, format: "safetensors" } }, signal);
  const { shape, at } = /** @type {Tensor} */ (readSafetensors(await reply.arrayBuffer()).tensors.get("original"));
  const picture = new ImageData(shape[2], shape[1]);
  picture.data.set(picture.data.map((_, i) => (i % 4 === 3 ? 255 : at(i - (i >> 2)))));
  return createImageBitmap(picture);
}
