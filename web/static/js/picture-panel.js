// The original beside the model's view, with the probe and the histograms.

/** @import { ImageMeta, Inspection } from "./types.js" */
import { draw, place } from "./canvas.js";
import { byId } from "./dom.js";
import { histogram } from "./histogram.js";
import { channelsOf } from "./pixels.js";
import { probe } from "./probe.js";
import { dimensions, listed } from "./wording.js";

/** @type {Inspection["image"]} */
let shown;

/** @param {Inspection} inspection */
export function showPictures({ summary: { meta, options }, image: pictures }) {
  const image = meta.images?.[0];
  const pixels = pictures?.tensors.get("pixel_values");
  byId("pictures").hidden = !pictures;
  if (!pictures || !image || !pixels || pictures === shown) return;
  shown = pictures;

  draw("original", pictures.original);
  draw("view", pictures.view);
  const { isCropped, hasBorder } = showWindow(image);
  const [upright, resized, padded] = [image.ori_shape, image.img_shape, image.pad_shape].map(dimensions);
  byId("original-facts").textContent = listed(
    upright,
    image.format.toUpperCase(),
    image.orientation !== 1 && `turned upright (EXIF ${image.orientation})`,
    !options.auto_orient && "as stored, never turned",
    meta.warnings?.some(({ code }) => code === "transparency_dropped") && "transparent where grey",
    !image.exact && "not exact to the bit",
  );
  byId("view-facts").textContent = listed(
    resized, isCropped && "cropped", hasBorder && "with a border", image.flip && "flipped", padded !== resized && `padded to ${padded}`,
  );

  const [masks, label] = [pictures.tensors.get("masks"), pictures.tensors.get("label")];
  const aligned = options.resize_mask || (upright === resized && upright === padded && !image.flip && !image.window);
  byId("unresized").hidden = aligned || !(masks ?? label);

  const channels = channelsOf(pixels, options);
  probe({ channels, image, ...(aligned && { masks, label }) });
  byId("histograms").replaceChildren(...channels.map((channel) => histogram(channel, image.img_shape)));
}

/**
 * Outlines the model's input on the original. A crop lies within the photo, and a letterbox reaches past it.
 * @param {ImageMeta} image
 */
function showWindow({ ori_shape: [height, width], window: seen }) {
  const photo = [0, 0, width, height];
  const box = seen ?? photo;
  const whole = photo.map((edge, i) => (i < 2 ? Math.min : Math.max)(edge, box[i]));
  byId("original").parentElement?.style.setProperty("--ratio", String((whole[2] - whole[0]) / (whole[3] - whole[1])));
  place(byId("original"), photo, whole);
  place(byId("window"), box, whole);

  /** @param {number[]} edges Under half a pixel is rounding. */
  const isWithinWhole = (edges) => edges.some((edge, i) => Math.abs(edge - whole[i]) >= 0.5);
  const [isCropped, hasBorder] = [box, photo].map(isWithinWhole);
  byId("window").hidden = byId("window-facts").hidden = !isCropped && !hasBorder;
  byId("window-facts").textContent = listed(
    "The model sees what is inside the dashed line",
    isCropped && "the dark parts are cut off",
    hasBorder && "the striped parts become a plain border",
  );
  return { isCropped, hasBorder };
}
