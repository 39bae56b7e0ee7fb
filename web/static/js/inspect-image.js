// The summary, the pixels and the pictures of a request's image, from one upload. The last answer is kept.

/** @import { Call, Inspection, Options, Query } from "./types.js" */
import { Refusal, sendVariants } from "./api.js";
import { readSafetensors } from "./safetensors.js";

/** A small copy of the image, with no crop, flip or padding. What was transparent shows as grey. */
const ORIGINAL = {
  profile: "cgformer", size: "960", keep_ratio: "true", background: "c8ccd4",
  outputs: "pixel_values", dtype: "uint8", layout: "hwc", format: "safetensors",
};

/** What decides how a file or a record is read. The copy keeps these. */
const READING = ["decoder", "auto_orient", "mask_threshold", "box_format", "index", "split"];

/** @typedef {Pick<Inspection, "summary" | "timing" | "image">} ImagePart */

export class ImageInspector {
  /** @type {{call: Call, found: Promise<ImagePart>, upload: AbortController} | undefined} */
  #last;
  /** @type {{call: Call, picture: ImageBitmap} | undefined} */
  #original;
  #copySize = ORIGINAL.size;

  forget() {
    this.#last?.upload.abort();
    this.#last = undefined;
  }

  /**
   * @param {Call} call
   * @param {string[]} planes Which of masks and label it has.
   * @param {Options} inForce The value of every option.
   */
  inspect(call, planes, inForce) {
    if (this.#last && isSame(this.#last.call, call)) return this.#last.found;
    this.forget();
    const upload = new AbortController();
    const ask = (/** @type {string} */ copySize) => this.#ask(call, planes, inForce, copySize, upload.signal);
    const ownSize = String(call.query.size ?? inForce.size);
    const found = ask(this.#copySize).catch((error) => {
      // The copy may be over the server's --max-output-side. At the request's own size, only the request can be at fault.
      if (error instanceof Refusal && error.field === "size" && ownSize !== this.#copySize) return ask(ownSize);
      throw error;
    });
    this.#last = { call, upload, found };
    found.catch((error) => {
      if (this.#last?.found === found && !(error instanceof Refusal)) this.forget(); // It may work next time.
    });
    return found;
  }

  /**
   * @param {Call} call
   * @param {string[]} planes
   * @param {Options} inForce
   * @param {string} copySize
   * @param {AbortSignal} signal
   * @returns {Promise<ImagePart>}
   */
  async #ask(call, planes, inForce, copySize, signal) {
    /** @type {Record<string, unknown>} */
    const values = { ...inForce, ...call.query };
    const reading = Object.fromEntries(READING.filter((name) => name in values).map((name) => [name, String(values[name])]));
    const originalCall = { ...call, query: { ...ORIGINAL, ...reading, size: copySize }, parts: call.parts?.filter(([name]) => name === "image") };
    const known = this.#original && isSame(this.#original.call, originalCall) ? this.#original.picture : undefined;

    /** @type {Query[]} */
    const queries = [
      { ...call.query, format: "summary" },
      { ...call.query, format: "png" },
      { ...call.query, format: "safetensors", outputs: ["pixel_values", ...planes].join(), resize_mask: "true", mask_dtype: "uint8", repeat_images: "false" },
      ...(known ? [] : [originalCall.query]),
    ];
    const { bodies: [summary, view, tensors, copy], timing } = await sendVariants(call, queries, signal);
    const original = known ?? (await pictureOf(copy));
    this.#original = { call: originalCall, picture: original };
    this.#copySize = copySize;
    const image = { original, view: await createImageBitmap(view), tensors: readSafetensors(await tensors.arrayBuffer()) };
    return { summary: JSON.parse(await summary.text()), timing, image };
  }
}

/**
 * @param {Call} a
 * @param {Call} b
 */
function isSame(a, b) {
  const [first, second] = [a, b].map(({ path, query, parts = [] }) => [path, JSON.stringify(query), ...parts.flat()]);
  return first.length === second.length && first.every((value, i) => value === second[i]);
}

/** @param {Blob} file Has one tensor of RGB bytes. */
async function pictureOf(file) {
  const [{ shape, at }] = readSafetensors(await file.arrayBuffer()).values();
  const picture = new ImageData(shape[2], shape[1]);
  picture.data.set(picture.data.map((_, i) => (i % 4 === 3 ? 255 : at(i - (i >> 2)))));
  return createImageBitmap(picture);
}
