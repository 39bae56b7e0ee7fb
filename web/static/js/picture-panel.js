// The original beside the model's view, with the probe and the histograms.

/** @import { Inspection } from "./types.js" */
import { byId, term } from "./dom.js";
import { histogram } from "./histogram.js";
import { channelsOf } from "./pixels.js";
import { probe } from "./probe.js";

const LONGEST_ORIGINAL_SIDE = 2048;

/** @param {number[]} shape */
const dimensions = ([height, width]) => `${width} × ${height}`;

/** @param {(string | false)[]} facts */
const listed = (...facts) => facts.filter(Boolean).join(" · ");

/** @param {Inspection} inspection */
export function showPictures({ summary: { meta, options }, tensors, pictures }) {
  const image = meta.images?.[0];
  const pixels = tensors.get("pixel_values");
  byId("pictures").hidden = !pictures;
  if (!pictures || !image || !pixels) return;

  const { original, view } = pictures;
  draw("original", original, Math.min(1, LONGEST_ORIGINAL_SIDE / Math.max(original.width, original.height)));
  draw("view", view, 1);
  view.close();

  const [upright, resized, padded] = [image.ori_shape, image.img_shape, image.pad_shape].map(dimensions);
  byId("original-facts").textContent = listed(
    upright,
    image.format.toUpperCase(),
    image.orientation !== 1 && `EXIF orientation ${image.orientation}`,
    !image.exact && "not exact to the bit",
  );
  byId("view-facts").textContent = listed(resized, image.flip && "flipped", padded !== resized && `padded to ${padded}`);
  const record = Object.entries(meta.records?.[0] ?? {});
  byId("record").replaceChildren(...record.map(([name, value]) => term(name, [value].flat().join(" | "))));

  const annotations = { masks: tensors.get("masks"), label: tensors.get("label") };
  const aligned = options.resize_mask || (upright === resized && upright === padded && !image.flip);
  byId("unresized").hidden = aligned || !(annotations.masks ?? annotations.label);

  const channels = channelsOf(pixels, options);
  probe({ channels, image, ...(aligned && annotations) });
  byId("histograms").replaceChildren(...channels.map((channel) => histogram(channel, image.img_shape)));
}

/**
 * @param {string} id
 * @param {ImageBitmap} picture
 * @param {number} scale
 */
function draw(id, picture, scale) {
  const canvas = byId(id, HTMLCanvasElement);
  canvas.width = Math.ceil(picture.width * scale);
  canvas.height = Math.ceil(picture.height * scale);
  canvas.getContext("2d")?.drawImage(picture, 0, 0, canvas.width, canvas.height);
  canvas.parentElement?.style.setProperty("--ratio", String(picture.width / picture.height));
  canvas.classList.toggle("coarse", canvas.clientWidth > 1.5 * canvas.width);
}
