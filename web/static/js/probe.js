// The tensor values under the pointer, or under a marker that the arrow keys move.

/** @import { Channel } from "./pixels.js" */
/** @import { ImageMeta, Tensor } from "./types.js" */
import { byId, term } from "./dom.js";
import { exactly } from "./wording.js";

/** @type {Record<string, number[] | undefined>} */
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const canvas = byId("view", HTMLCanvasElement);

/** @type {{channels: Channel[], image: ImageMeta, masks?: Tensor, label?: Tensor}} */
let subject;
/** As shares of the width and height, so that the marker keeps its place when the size changes. */
let place = [0.5, 0.5];

/** @param {typeof subject} next Masks and label must have the image's shape. */
export function probe(next) {
  subject = next;
  moveTo(...position());
}

/** @returns {[number, number]} */
function position() {
  return [Math.floor(place[0] * canvas.width), Math.floor(place[1] * canvas.height)];
}

/**
 * @param {number} column
 * @param {number} row
 */
function moveTo(column, row) {
  const { width, height } = canvas;
  const x = Math.min(Math.max(Math.floor(column), 0), width - 1);
  const y = Math.min(Math.max(Math.floor(row), 0), height - 1);
  place = [(x + 0.5) / width, (y + 0.5) / height];
  Object.assign(byId("probe").style, { left: `${place[0] * 100}%`, top: `${place[1] * 100}%` });

  const { channels, image, masks, label } = subject;
  const terms = [term("x", String(x)), term("y", String(y))];
  for (const { name, at } of channels) terms.push(term(name, exactly(at(x, y)), { "data-channel": name }));
  if (masks) terms.push(term("masks", Array.from({ length: masks.shape[1] }, (_, k) => masks.at((k * height + y) * width + x)).join(" ")));
  if (label) terms.push(term("label", String(label.at(y * width + x))));
  if (y >= image.img_shape[0] || x >= image.img_shape[1]) terms.push(term("padding", ""));
  byId("pixel").replaceChildren(...terms);
}

/** @param {PointerEvent} event */
function follow({ clientX, clientY }) {
  const box = canvas.getBoundingClientRect();
  moveTo(((clientX - box.left) / box.width) * canvas.width, ((clientY - box.top) / box.height) * canvas.height);
}

canvas.addEventListener("pointerdown", follow);
canvas.addEventListener("pointermove", follow);
canvas.addEventListener("keydown", (event) => {
  const step = STEPS[event.key];
  if (!step) return;
  event.preventDefault();
  const [x, y] = position();
  const stride = event.shiftKey ? 10 : 1;
  moveTo(x + step[0] * stride, y + step[1] * stride);
});
