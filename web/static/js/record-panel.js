// A dataset record's small fields, and a sound's features as a picture.

/** @import { Inspection, Tensor } from "./types.js" */
import { byId, term } from "./dom.js";
import { counted } from "./wording.js";

/** @param {Inspection} inspection */
export function showRecord({ summary: { meta }, features }) {
  const fields = Object.entries(meta.records?.[0] ?? {});
  byId("record-card").hidden = fields.length === 0;
  byId("record").replaceChildren(...fields.map(([name, value]) => term(name, [value].flat().join(" | "))));
  byId("sound").hidden = !features;
  if (features) drawFeatures(features);
}

/** @param {Tensor} features */
function drawFeatures({ shape: [, steps, bands], at }) {
  const values = Float32Array.from({ length: steps * bands }, (_, i) => at(i));
  const [low, high] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));
  const picture = new ImageData(steps, bands);
  values.forEach((value, i) => {
    const level = (255 * (value - low)) / (high - low || 1);
    picture.data.set([level, level, level, 255], 4 * ((bands - 1 - (i % bands)) * steps + Math.floor(i / bands)));
  });
  const canvas = Object.assign(byId("features", HTMLCanvasElement), { width: steps, height: bands });
  canvas.getContext("2d")?.putImageData(picture, 0, 0);
  byId("sound-facts").textContent = `${counted(steps, "step")} from left to right, of ${counted(bands, "value")} each. Brighter is higher.`;
}
