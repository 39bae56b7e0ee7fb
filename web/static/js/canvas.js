// Pictures on the page.

import { byId } from "./dom.js";

/**
 * Copies a picture to a canvas, and gives the frame around it the same proportions.
 * @param {string} id
 * @param {ImageBitmap} picture
 */
export function draw(id, picture) {
  const canvas = byId(id, HTMLCanvasElement);
  Object.assign(canvas, { width: picture.width, height: picture.height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.drawImage(picture, 0, 0);
  canvas.parentElement?.style.setProperty("--ratio", String(picture.width / picture.height));
  canvas.classList.toggle("coarse", canvas.clientWidth > 1.5 * canvas.width);
  return context;
}

/**
 * Puts an element over a part of its frame.
 * @param {HTMLElement} part
 * @param {number[]} box x1, y1, x2, y2.
 * @param {number[]} whole What the frame shows, in the same units.
 */
export function place(part, [x1, y1, x2, y2], [left, top, right, bottom]) {
  const [across, down] = [100 / (right - left), 100 / (bottom - top)];
  Object.assign(part.style, { left: `${(x1 - left) * across}%`, top: `${(y1 - top) * down}%`, width: `${(x2 - x1) * across}%`, height: `${(y2 - y1) * down}%` });
}
