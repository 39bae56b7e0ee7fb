// A client for browsers and Node. A page on another origin needs the server's --cors-origin.

/** The typed array of each safetensors type. float16 stays as its bits. */
const ARRAYS = { F32: Float32Array, F16: Uint16Array, U8: Uint8Array, I32: Int32Array, I64: BigInt64Array };

/**
 * @typedef {object} Tensor
 * @property {keyof typeof ARRAYS} dtype
 * @property {number[]} shape
 * @property {Float32Array | Uint16Array | Uint8Array | Int32Array | BigInt64Array} data Flat and row-major.
 */

/** @typedef {{tensors: Record<string, Tensor>, meta: any}} Result */

/**
 * Turns a photo and an expression into tensors.
 * @param {string} url The server's.
 * @param {Blob} photo For example, the file of an `<input type="file">`.
 * @param {string} expression
 * @param {{options?: Record<string, string>, key?: string}} [settings]
 * @returns {Promise<Result>}
 */
export async function preprocess(url, photo, expression, { options, key } = {}) {
  const body = new FormData();
  body.append("image", photo);
  body.append("expression", expression);
  const query = new URLSearchParams({ ...options, format: "safetensors" });
  const headers = key ? { Authorization: `Bearer ${key}` } : undefined;
  const reply = await fetch(`${url}/v1/preprocess?${query}`, { method: "POST", headers, body });
  if (!reply.ok) throw new Error(`${reply.status}: ${await reply.text()}`);
  return readSafetensors(await reply.arrayBuffer());
}

/**
 * Views a reply's tensors in place. The server aligns each for its type.
 * @param {ArrayBuffer} buffer
 * @returns {Result}
 */
function readSafetensors(buffer) {
  const start = 8 + Number(new DataView(buffer).getBigUint64(0, true));
  const { __metadata__, ...entries } = JSON.parse(new TextDecoder().decode(buffer.slice(8, start)));
  /** @type {Record<string, Tensor>} */
  const tensors = {};
  for (const [name, { dtype, shape, data_offsets: [from, to] }] of Object.entries(entries)) {
    const TypedArray = ARRAYS[/** @type {Tensor["dtype"]} */ (dtype)];
    const data = new TypedArray(buffer, start + from, (to - from) / TypedArray.BYTES_PER_ELEMENT);
    tensors[name] = { dtype, shape, data };
  }
  return { tensors, meta: JSON.parse(__metadata__.meta) };
}
