// COCO's compressed run-length masks.

/**
 * The lengths of the runs, down each column in turn. The first is of background.
 * @param {string} counts Each length is a signed number in groups of five bits. From the fourth on, it adds to the last but one.
 */
function runsOf(counts) {
  /** @type {number[]} */
  const runs = [];
  let [value, weight] = [0, 1];
  for (const character of counts) {
    const group = character.charCodeAt(0) - 48;
    value += (group & 31) * weight;
    weight *= 32;
    if (group & 32) continue;
    runs.push(value - (group & 16 ? weight : 0) + (runs.length > 2 ? runs[runs.length - 2] : 0));
    [value, weight] = [0, 1];
  }
  return runs;
}

/**
 * The mask as a shape, in the photo's pixels. Its size follows the number of runs, and not that of the pixels.
 * @param {{size: number[], counts: string}} mask
 */
export function shapeOf({ size: [height], counts }) {
  const shape = new Path2D();
  let start = 0;
  runsOf(counts).forEach((length, i) => {
    const end = start + length;
    for (let at = start; i % 2 === 1 && at < end; ) {
      const rows = Math.min(height - (at % height), end - at);
      shape.rect(Math.floor(at / height), at % height, 1, rows);
      at += rows;
    }
    start = end;
  });
  return shape;
}
