// Reads pixel_values in any layout and channel order.

/** @import { Options, Tensor } from "./types.js" */

/**
 * The first sample's channels, in the tensor's order.
 * @param {Tensor} tensor
 * @param {Options} options
 */
export function channelsOf({ shape, at, normalised }, { layout, channels, mean, std, rescale }) {
  const [width, pixelStep, channelStep] = layout === "hwc" ? [shape[2], 3, 1] : [shape[3], 1, shape[2] * shape[3]];
  return [...channels.toUpperCase()].map((name, c) => {
    /** @param {number} level */
    const normalise = (level) => (normalised ? (level / (rescale ? 255 : 1) - mean[c]) / std[c] : level);
    return {
      name,
      /** What the levels 0 and 255 become, lowest first. */
      range: [normalise(0), normalise(255)].sort((a, b) => a - b),
      /** @type {(x: number, y: number) => number} */
      at: (x, y) => at((y * width + x) * pixelStep + c * channelStep),
    };
  });
}

/** @typedef {ReturnType<typeof channelsOf>[number]} Channel */
