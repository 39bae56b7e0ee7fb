// The user's own image, expressions and annotations. The sample fills only what is empty, and leaves with its image.

/** @import { Call, Options, Query, Source } from "./types.js" */
import { byId } from "./dom.js";
import { FileField } from "./file-field.js";
import { takesText } from "./inspect-text.js";
import { showProblem } from "./problem.js";
import { SAMPLE_EXPRESSION, sampleAddress, sampleBoxes, sampleFile } from "./sample.js";
import { showDone, showWorking } from "./status.js";

const PLAIN_SAMPLE = ["image", "expression"];
const SAMPLE_BUTTONS = { sample: PLAIN_SAMPLE, "welcome-sample": PLAIN_SAMPLE, "annotated-sample": [...PLAIN_SAMPLE, "mask", "boxes"] };

export class UploadForm {
  #expression = byId("expression", HTMLTextAreaElement);
  #boxes = byId("boxes", HTMLInputElement);
  #segmentation = byId("segmentation", HTMLTextAreaElement);
  #texts = [this.#expression, this.#boxes, this.#segmentation];
  /** @type {Set<HTMLInputElement | HTMLTextAreaElement>} Those that the sample filled, until the user edits them. */
  #ofSample = new Set();
  #boxFormat = "xyxy";
  #image;
  #mask;
  #label;

  /**
   * @param {URLSearchParams} saved
   * @param {() => void} onChange
   * @param {() => void} onImage Follows onChange, when there is a new image.
   */
  constructor(saved, onChange, onImage) {
    this.#mask = new FileField("mask", onChange);
    this.#label = new FileField("label", onChange);
    this.#image = new FileField("image", () => {
      if (!this.#image.files.some(sampleAddress)) this.#removeSample();
      onChange();
      if (this.#image.files.length > 0) onImage();
    });
    for (const input of this.#texts) {
      input.value = saved.getAll(input.id).join("\n");
      input.addEventListener("input", () => {
        this.#ofSample.delete(input);
        onChange();
      });
    }
    byId("annotations", HTMLDetailsElement).open = Boolean(this.#boxes.value || this.#segmentation.value);
    for (const [id, parts] of Object.entries(SAMPLE_BUTTONS)) byId(id).addEventListener("click", () => this.useSample(parts));
    this.#acceptDropsAndPastes();
  }

  /** @returns {Source | undefined} Nothing, until there is an image or an expression. */
  get source() {
    /** @type {NonNullable<Call["parts"]>} */
    const parts = this.#expression.disabled ? [] : this.#expressions.map((line) => ["expression", line]);
    if (this.#image.files.length === 0) return parts.length > 0 ? { kind: "text", call: { path: "v1/tokenize", query: {}, parts } } : undefined;

    parts.unshift(["image", this.#image.files[0]]);
    for (const { name, files } of [this.#mask, this.#label]) {
      for (const file of files) parts.push([name, file]);
    }
    if (this.#segmentation.value.trim()) parts.push(["mask", this.#segmentation.value]);
    if (this.#boxes.value.trim()) parts.push(["boxes", this.#boxes.value]);
    const planes = Object.entries({ mask: "masks", label: "label" }).filter(([field]) => parts.some(([name]) => name === field));
    return { kind: "upload", call: { path: "v1/preprocess", query: {}, parts }, planes: planes.map(([, tensor]) => tensor) };
  }

  /** @returns {Query} What was typed, and the parts of the sample that are in use. */
  get state() {
    const typed = this.#texts.filter((input) => !this.#ofSample.has(input));
    const fields = [this.#image, this.#mask].filter(({ files }) => files.some(sampleAddress));
    return {
      sample: [...fields.map(({ name }) => name), ...Array.from(this.#ofSample, ({ id }) => id)].join(),
      ...Object.fromEntries(typed.map((input) => [input.id, input === this.#expression ? this.#expressions : input.value])),
    };
  }

  get #expressions() {
    return this.#expression.value.split("\n").filter((line) => line.trim());
  }

  /**
   * Makes the fields say how these options read them.
   * @param {Options} options
   */
  follow(options) {
    this.#expression.disabled = !takesText(options);
    byId("expression-hint").textContent = takesText(options) ? "one on each line" : "not sent: this profile takes no text";
    this.#boxFormat = options.box_format;
    this.#boxes.placeholder = this.#boxFormat === "xywh" ? "[[x, y, width, height]]" : "[[x1, y1, x2, y2]]";
    if (this.#ofSample.has(this.#boxes)) this.#boxes.value = sampleBoxes(this.#boxFormat);
    byId("boxes-hint").textContent = `${this.#boxFormat}, in pixels of the ${options.auto_orient ? "upright image" : "image as stored"}`;
  }

  /** @param {string[]} parts */
  async useSample(parts) {
    const before = this.#image.files;
    showWorking();
    try {
      const [image, ...masks] = await Promise.all([sampleFile("image"), ...(parts.includes("mask") ? [sampleFile("mask")] : [])]);
      if (this.#image.files !== before) return; // The user chose a file meanwhile.
      this.#removeSample();
      for (const [input, text] of /** @type {const} */ ([[this.#expression, SAMPLE_EXPRESSION], [this.#boxes, sampleBoxes(this.#boxFormat)]])) {
        if (!parts.includes(input.id) || input.value.trim()) continue;
        input.value = text;
        this.#ofSample.add(input);
      }
      this.#mask.add(masks);
      this.#image.set([image]);
    } catch (error) {
      showDone("");
      showProblem(error, () => this.useSample(parts));
    }
  }

  #removeSample() {
    for (const input of this.#ofSample) input.value = "";
    this.#ofSample.clear();
    this.#mask.set(this.#mask.files.filter((file) => !sampleAddress(file)));
  }

  /** A file goes to the mask or label field that it is dropped on or pasted into. Anywhere else, it is the image. */
  #acceptDropsAndPastes() {
    /** @type {(event: Event, data: DataTransfer | null) => void} */
    const take = (event, data) => {
      document.body.classList.remove("dragging");
      if (!data?.files.length) return;
      event.preventDefault();
      const target = event.target instanceof Element ? event.target.closest("[data-field]")?.getAttribute("data-field") : "";
      byId("source", HTMLSelectElement).value = "";
      byId("source").dispatchEvent(new Event("input"));
      ([this.#mask, this.#label].find(({ name }) => name === target) ?? this.#image).add([...data.files]);
    };
    document.addEventListener("paste", (event) => take(event, event.clipboardData));
    document.addEventListener("drop", (event) => take(event, event.dataTransfer));
    document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
    document.addEventListener("dragover", (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.add("dragging");
    });
  }
}
