// The user's own image, expressions and annotations.

/** @import { Call } from "./types.js" */
import { send } from "./api.js";
import { byId } from "./dom.js";
import { FileField } from "./file-field.js";
import { showProblem } from "./problem.js";

const SAMPLE_EXPRESSION = "the dog on the left";
const SAMPLE_BOXES = "[[68,158,266,386], [307,334,357,384]]";

export class UploadForm {
  #expression = byId("expression", HTMLTextAreaElement);
  #boxes = byId("boxes", HTMLInputElement);
  #image;
  #mask;
  #label;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#image = new FileField("image", onChange);
    this.#mask = new FileField("mask", onChange);
    this.#label = new FileField("label", onChange);
    for (const input of [this.#expression, this.#boxes]) input.addEventListener("input", onChange);
    for (const id of ["sample", "welcome-sample", "annotated-sample"]) {
      byId(id).addEventListener("click", () => this.#useSample({ annotated: id === "annotated-sample" }).catch(showProblem));
    }
    this.#acceptDropsAndPastes();
  }

  /** @returns {Call | undefined} Nothing, until there is an image or an expression. */
  get call() {
    /** @type {NonNullable<Call["parts"]>} */
    const parts = this.#expression.value.split("\n").filter((line) => line.trim()).map((line) => ["expression", line]);
    if (this.#image.files.length === 0) return parts.length > 0 ? { path: "v1/tokenize", query: {}, parts } : undefined;

    parts.unshift(["image", this.#image.files[0]]);
    for (const { name, files } of [this.#mask, this.#label]) {
      for (const file of files) parts.push([name, file]);
    }
    if (this.#boxes.value.trim()) parts.push(["boxes", this.#boxes.value]);
    return { path: "v1/preprocess", query: {}, parts };
  }

  /** @param {{annotated: boolean}} choice */
  async #useSample({ annotated }) {
    /** @param {string} name */
    const load = async (name) => new File([await (await send({ path: `static/${name}`, query: {} })).blob()], name);
    const [image, ...masks] = await Promise.all(["sample.jpg", ...(annotated ? ["sample-mask.png"] : [])].map(load));
    this.#expression.value ||= SAMPLE_EXPRESSION;
    this.#boxes.value = annotated ? SAMPLE_BOXES : "";
    this.#label.set([]);
    this.#mask.set(masks);
    this.#image.set([image]);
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
