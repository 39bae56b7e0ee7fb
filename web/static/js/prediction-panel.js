// What the profile's model finds, over the photo.

/** @import { Call, Found } from "./types.js" */
import { send } from "./api.js";
import { draw } from "./canvas.js";
import { byId, element } from "./dom.js";
import { shapeOf } from "./rle.js";
import { counted, listed, messageOf, rounded } from "./wording.js";

/** Those of the server's own pictures. */
const COLOURS = ["#ff2d55", "#00c7ff", "#ffd60a", "#30d158", "#bf5af2", "#ff9500"];
const MOST_SHOWN = 24;
/** Each run uploads the photo. A larger one waits for the button. */
const LARGEST_UNASKED_BYTES = 1e6;
const TYPING_PAUSE_MS = 400;

/** @typedef {{call: Call, photo: ImageBitmap, lacksText: boolean}} Subject */

/** @type {Subject | undefined} */
let subject;
let running = new AbortController();

byId("predict").addEventListener("click", () => run());

/** Takes away an answer that the next request would make untrue. */
export function clearPrediction() {
  running.abort();
  if (subject) draw("found", subject.photo);
  byId("objects").replaceChildren();
  say("");
}

/** @param {Subject | undefined} next Nothing hides the panel. */
export function offerPrediction(next) {
  subject = next;
  byId("prediction").hidden = !next;
  clearPrediction();
  const image = next?.call.parts?.find(([name]) => name === "image")?.[1];
  if (!(image instanceof File)) return;
  if (next?.lacksText) return say("Type an expression to say what the model should find.");
  if (image.size > LARGEST_UNASKED_BYTES) return say("This photo is large, so the model runs only when you ask.");
  const { signal } = (running = new AbortController());
  say("Running the model…", { isBusy: true });
  setTimeout(() => signal.aborted || run(), TYPING_PAUSE_MS);
}

/**
 * @param {string} message
 * @param {{isBusy?: boolean, isError?: boolean}} [manner]
 */
function say(message, { isBusy = false, isError = false } = {}) {
  Object.assign(byId("prediction-facts"), { textContent: message, className: isError ? "error" : "hint" });
  byId("prediction").ariaBusy = String(isBusy);
}

async function run() {
  if (!subject) return;
  const { call, photo } = subject;
  clearPrediction();
  const { signal } = (running = new AbortController());
  say("Running the model…", { isBusy: true });
  try {
    const parts = call.parts?.filter(([name]) => name === "image" || name === "expression") ?? [];
    const reply = await send({ path: "v1/predict", query: { ...call.query, format: "json" }, parts }, signal);
    const { results } = await reply.json();
    if (!signal.aborted) show(results, photo, parts.flatMap(([name, value]) => (name === "expression" ? [String(value)] : [])));
  } catch (error) {
    if (!signal.aborted) say(messageOf(error), { isError: true });
  }
}

/**
 * @param {{size: number[], objects: Found[]}[]} results
 * @param {ImageBitmap} photo
 * @param {string[]} expressions
 */
function show(results, photo, expressions) {
  const all = results.flatMap(({ objects }, row) => objects.map((object, rank) => ({ ...object, rank, phrase: expressions[object.expression ?? row] })));
  const best = all.toSorted((a, b) => a.rank - b.rank).slice(0, MOST_SHOWN);
  const [height, width] = results[0].size;
  const context = draw("found", photo);
  context.scale(photo.width / width, photo.height / height);
  context.lineWidth = Math.max(width, height) / 250;

  const entries = best.map(({ box: [x1, y1, x2, y2], mask, score, area, phrase }, i) => {
    const colour = COLOURS[i % COLOURS.length];
    Object.assign(context, { strokeStyle: colour, fillStyle: `${colour}80` });
    if (mask) context.fill(shapeOf(mask));
    context.strokeRect(x1, y1, x2 - x1, y2 - y1);
    const facts = listed(`box [${[x1, y1, x2, y2].map(rounded).join(", ")}]`, score !== undefined && `score ${rounded(score)}`, area !== undefined && counted(area, "pixel"));
    const entry = element("li", {}, element("strong", {}, phrase ?? `Object ${i + 1}`), element("span", { class: "hint" }, facts));
    entry.style.setProperty("--tone", colour);
    return entry;
  });
  byId("objects").replaceChildren(...entries);
  say(listed(all.length > 0 ? `Found ${counted(all.length, "object")}` : "Found nothing", all.length > best.length && `the best ${best.length} are shown`));
}
