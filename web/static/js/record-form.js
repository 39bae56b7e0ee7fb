// Steps through a mounted dataset.

/** @import { Query, Source } from "./types.js" */
import { byId, choose } from "./dom.js";

/** @typedef {{name: string, kind: string, lengths: Record<string, number>}} Dataset */

/** @type {Record<string, Omit<Source, "call"> & {parameters: string[]}>} What each kind of store holds and takes. */
const KINDS = {
  "refer-lmdb": { kind: "record", planes: ["masks"], recordHasText: true, parameters: ["mode", "seed"] },
  voc: { kind: "record", planes: ["label"], parameters: [] },
  clotho: { kind: "sound", parameters: ["output_field"] },
};

const CONTROLS = ["index", "split", "mode", "seed", "output_field"];

/** @param {string} id */
const control = (id) => /** @type {HTMLInputElement | HTMLSelectElement} */ (byId(id));

export class RecordForm {
  #source = byId("source", HTMLSelectElement);
  #split = byId("split", HTMLSelectElement);
  #index = byId("index", HTMLInputElement);
  #datasets;

  /**
   * @param {Dataset[]} datasets
   * @param {URLSearchParams} saved
   * @param {() => void} onChange
   */
  constructor(datasets, saved, onChange) {
    this.#datasets = datasets;
    this.#source.append(...datasets.map(({ name, kind }) => new Option(`${name} (${kind})`, name)));
    byId("source-field").hidden = datasets.length === 0;
    this.#restore(saved);

    this.#source.addEventListener("input", () => this.#listSplits());
    for (const select of [this.#source, this.#split]) select.addEventListener("input", () => (this.#index.value = "0"));
    const changed = () => {
      this.#render();
      onChange();
    };
    for (const id of ["source", ...CONTROLS]) byId(id).addEventListener("input", changed);
    for (const [id, step] of Object.entries({ previous: -1, next: 1 })) {
      byId(id).addEventListener("click", () => {
        this.#index.value = String(Math.max(Math.min(Math.trunc(Number(this.#index.value)) + step, this.#last), 0));
        changed();
      });
    }
  }

  /** @returns {Source | undefined} Nothing, unless a dataset is chosen. */
  get source() {
    const dataset = this.#dataset;
    return dataset && { ...KINDS[dataset.kind], call: { path: `v1/datasets/${dataset.name}/samples`, query: this.#query } };
  }

  /** @returns {Query} */
  get state() {
    return { source: this.#source.value, ...this.#query };
  }

  /** @returns {Query} */
  get #query() {
    if (!this.#dataset) return {};
    const query = Object.fromEntries(["index", "split", ...KINDS[this.#dataset.kind].parameters].map((id) => [id, control(id).value]));
    // Without a seed, each of the page's calls would draw another sentence.
    if (query.mode === "train") query.seed ||= "0";
    else delete query.seed;
    return query;
  }

  /** @param {URLSearchParams} saved */
  #restore(saved) {
    this.#source.value = this.#datasets.find(({ name }) => name === saved.get("source"))?.name ?? "";
    this.#listSplits();
    for (const id of this.#dataset ? CONTROLS : []) {
      const [target, value] = [control(id), saved.get(id)];
      if (value && target instanceof HTMLSelectElement) choose(target, value);
      else if (value) target.value = value;
    }
    this.#render();
  }

  #listSplits() {
    const largestFirst = Object.entries(this.#dataset?.lengths ?? {}).sort(([, a], [, b]) => b - a);
    this.#split.replaceChildren(...largestFirst.map(([name]) => new Option(name)));
  }

  get #dataset() {
    return this.#datasets.find(({ name }) => name === this.#source.value);
  }

  get #last() {
    return (this.#dataset?.lengths[this.#split.value] ?? 0) - 1;
  }

  #render() {
    byId("upload-fields").hidden = Boolean(this.#dataset);
    byId("record-fields").hidden = !this.#dataset;
    for (const id of CONTROLS) byId(id).closest(".field")?.toggleAttribute("hidden", !(id in this.#query));
    this.#index.max = String(this.#last);
    byId("record-range").textContent = this.#last < 0 ? "none in this split" : `from 0 to ${this.#last}`;
    // A disabled button would lose the keyboard's focus.
    byId("previous").ariaDisabled = String(Number(this.#index.value) <= 0);
    byId("next").ariaDisabled = String(Number(this.#index.value) >= this.#last);
  }
}
