// Numbers and facts, as people read them.

/** @param {number} bytes */
export function byteSize(bytes) {
  if (bytes < 1e3) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(2)} MB`;
}

/** @param {number} value */
export function rounded(value) {
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(4)));
}

/**
 * The fewest digits that read back to the same float32, as in the API's JSON.
 * @param {number} value
 */
export function exactly(value) {
  for (let digits = 1; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return String(short);
  }
  return String(Number(value.toPrecision(9)));
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number[]} shape Height first, as in the API. */
export const dimensions = ([height, width]) => `${width} × ${height}`;

/** @param {(string | false | undefined)[]} facts */
export const listed = (...facts) => facts.filter(Boolean).join(" · ");

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
