// Reads a safetensors reply in place.

/** @import { Tensor } from "./types.js" */

const ARRAYS = { F32: Float32Array, F16: Uint16Array, U8: Uint8Array, I32: Int32Array, I64: BigInt64Array };

/** Every float16 by its bits, since Float16Array is missing from all but new browsers. */
const HALVES = Float32Array.from({ length: 1 << 16 }, (_, bits) => {
  const exponent = (bits >> 10) & 31;
  const fraction = (bits & 1023) / 1024;
  const size = exponent === 0 ? fraction * 2 ** -14 : exponent === 31 ? Infinity : (1 + fraction) * 2 ** (exponent - 15);
  return bits >> 15 ? -size : size;
});

/**
 * @param {ArrayBuffer} file
 * @returns {Map<string, Tensor>}
 */
export function readSafetensors(file) {
  const headerSize = Number(new DataView(file).getBigUint64(0, true));
  const entries = JSON.parse(new TextDecoder().decode(new Uint8Array(file, 8, headerSize)));
  delete entries.__metadata__;
  const tensors = new Map();
  for (const [name, { dtype, shape, data_offsets: [start, end] }] of Object.entries(entries)) {
    const Values = ARRAYS[/** @type {keyof ARRAYS} */ (dtype)];
    const values = new Values(file, 8 + headerSize + start, (end - start) / Values.BYTES_PER_ELEMENT);
    /** @type {Tensor["at"]} */
    const at = dtype === "F16" ? (i) => HALVES[Number(values[i])] : (i) => Number(values[i]);
    tensors.set(name, { shape, normalised: dtype.startsWith("F"), at });
  }
  return tensors;
}
