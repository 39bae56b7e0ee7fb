// The sample that the server carries: a picture, a phrase, a mask and two boxes.

import { send } from "./api.js";
import { root } from "./server.js";

export const SAMPLE_EXPRESSION = "the dog on the left";

const FILES = { image: "sample.jpg", mask: "sample-mask.png" };
const BOXES = [[68, 158, 266, 386], [307, 334, 357, 384]];

/** @type {WeakMap<File, string>} */
const addresses = new WeakMap();

/** @param {keyof FILES} part */
export async function sampleFile(part) {
  const path = `static/${FILES[part]}`;
  const file = new File([await (await send({ path, query: {} })).blob()], FILES[part]);
  addresses.set(file, new URL(path, root).href);
  return file;
}

/**
 * Nothing, for a file of the user's own.
 * @param {File} file
 */
export const sampleAddress = (file) => addresses.get(file);

/** @param {string} format The option box_format. */
export function sampleBoxes(format) {
  return JSON.stringify(BOXES.map(([x1, y1, x2, y2]) => (format === "xywh" ? [x1, y1, x2 - x1, y2 - y1] : [x1, y1, x2, y2])));
}
