// The histogram of a channel.

/** @import { Channel } from "./pixels.js" */
import { element } from "./dom.js";
import { rounded } from "./wording.js";

const BINS = 64;
const SVG = "http://www.w3.org/2000/svg";

/**
 * @param {Channel} channel
 * @param {number[]} shape The height and width without padding.
 */
export function histogram({ name, range: [low, high], at }, [height, width]) {
  const counts = new Uint32Array(BINS);
  let [min, max, sum] = [Infinity, -Infinity, 0];
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const value = at(x, y);
      // Whole levels give each bin as many possible values as the next, and so no false spikes.
      const level = Math.round(((value - low) / (high - low)) * 255);
      counts[Math.floor((Math.min(Math.max(level, 0), 255) * BINS) / 256)]++;
      min = Math.min(min, value);
      max = Math.max(max, value);
      sum += value;
    }
  }
  const facts = `min ${rounded(min)} · mean ${rounded(sum / (width * height))} · max ${rounded(max)}`;
  return element(
    "div",
    { "data-channel": name },
    element("div", { class: "heading" }, element("h3", {}, name), element("span", { class: "hint facts" }, facts)),
    bars(counts, `Histogram of channel ${name}`),
    element("div", { class: "heading hint axis" }, element("span", {}, rounded(low)), element("span", {}, rounded(high))),
  );
}

/**
 * @param {Uint32Array} counts
 * @param {string} label
 */
function bars(counts, label) {
  const tallest = Math.max(...counts);
  const path = document.createElementNS(SVG, "path");
  // A bin that holds anything stays visible beside a tall one.
  path.setAttribute("d", Array.from(counts, (count, i) => `M${i} 1h.8v-${count && Math.max(count / tallest, 0.02)}h-.8z`).join(""));
  const chart = document.createElementNS(SVG, "svg");
  chart.setAttribute("viewBox", `0 0 ${BINS} 1`);
  chart.setAttribute("preserveAspectRatio", "none");
  chart.role = "img";
  chart.ariaLabel = label;
  chart.append(path);
  return chart;
}
