// Steps through a mounted image dataset.

/** @import { Call } from "./types.js" */
import { byId } from "./dom.js";

/** @typedef {{name: string, kind: string, lengths: Record<string, number>}} Dataset */

const IMAGE_KINDS = new Set(["refer-lmdb", "voc"]);

export class RecordForm {
  #source = byId("source", HTMLSelectElement);
  #split = byId("split", HTMLSelectElement);
  #mode = byId("mode", HTMLSelectElement);
  #seed = byId("seed", HTMLInputElement);
  #index = byId("index", HTMLInputElement);
  #datasets;

  /**
   * @param {Dataset[]} datasets
   * @param {() => void} onChange
   */
  constructor(datasets, onChange) {
    this.#datasets = datasets.filter(({ kind }) => IMAGE_KINDS.has(kind));
    this.#source.append(...this.#datasets.map(({ name, kind }) => new Option(`${name} (${kind})`, name)));
    byId("source-field").hidden = this.#datasets.length === 0;

    this.#source.addEventListener("input", () => {
      const largestFirst = Object.entries(this.#dataset?.lengths ?? {}).sort(([, a], [, b]) => b - a);
      this.#split.replaceChildren(...largestFirst.map(([name]) => new Option(name)));
    });
    for (const select of [this.#source, this.#split]) select.addEventListener("input", () => (this.#index.value = "0"));
    const changed = () => {
      this.#render();
      onChange();
    };
    for (const control of [this.#source, this.#split, this.#mode, this.#seed, this.#index]) control.addEventListener("input", changed);
    for (const [id, step] of Object.entries({ previous: -1, next: 1 })) {
      byId(id).addEventListener("click", () => {
        this.#index.value = String(Math.max(Math.min(Math.trunc(Number(this.#index.value)) + step, this.#last), 0));
        changed();
      });
    }
  }

  /** @returns {Call | undefined} Nothing, unless a dataset is chosen. */
  get call() {
    const dataset = this.#dataset;
    if (!dataset) return undefined;
    /** @type {Call["query"]} */
    const query = { index: this.#index.value, split: this.#split.value };
    if (this.#hasModes) query.mode = this.#mode.value;
    // Without a seed, each of the page's calls would draw another sentence.
    if (query.mode === "train") query.seed = this.#seed.value || "0";
    return { path: `v1/datasets/${dataset.name}/samples`, query };
  }

  get #dataset() {
    return this.#datasets.find(({ name }) => name === this.#source.value);
  }

  get #hasModes() {
    return this.#dataset?.kind === "refer-lmdb";
  }

  get #last() {
    return (this.#dataset?.lengths[this.#split.value] ?? 0) - 1;
  }

  #render() {
    byId("upload-fields").hidden = Boolean(this.#dataset);
    byId("record-fields").hidden = !this.#dataset;
    this.#mode.parentElement?.toggleAttribute("hidden", !this.#hasModes);
    this.#seed.parentElement?.toggleAttribute("hidden", !this.call?.query.seed);
    this.#index.max = String(this.#last);
    byId("record-range").textContent = this.#last < 0 ? "none in this split" : `from 0 to ${this.#last}`;
    // A disabled button would lose the keyboard's focus.
    byId("previous").ariaDisabled = String(Number(this.#index.value) <= 0);
    byId("next").ariaDisabled = String(Number(this.#index.value) >= this.#last);
  }
}
