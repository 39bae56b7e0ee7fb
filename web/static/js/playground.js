// Joins the forms to the panels: each change replaces the request in flight.

/** @import { Dataset } from "./record-form.js" */
/** @import { Inspection, Options, OptionSchema, Source } from "./types.js" */
import { saveState, savedState } from "./address-bar.js";
import { getJSON, withOptions } from "./api.js";
import { byId, isNarrow } from "./dom.js";
import { ExportPanel } from "./export-panel.js";
import { Inspector } from "./inspect.js";
import { takesText } from "./inspect-text.js";
import { OptionForm } from "./option-form.js";
import { helpWithOptions } from "./option-search.js";
import { showPictures } from "./picture-panel.js";
import { clearPrediction, offerPrediction } from "./prediction-panel.js";
import { clearProblem, showProblem } from "./problem.js";
import { RecordForm } from "./record-form.js";
import { showRecord } from "./record-panel.js";
import { showDone, showWorking } from "./status.js";
import { showTensors } from "./tensor-panel.js";
import { showTiming } from "./timing-panel.js";
import { showTokens } from "./token-panel.js";
import { UploadForm } from "./upload-form.js";
import { showWarnings } from "./warning-panel.js";
import { counted } from "./wording.js";

const TYPING_PAUSE_MS = 120;

class Playground {
  #latest = new AbortController();
  #mustReveal = false;
  #inspector;
  #options;
  #records;
  #uploads;
  #exports;

  /**
   * @param {Record<string, OptionSchema>} schemas
   * @param {Record<string, Options>} profiles
   * @param {Dataset[]} datasets
   */
  constructor(schemas, profiles, datasets) {
    const [saved, changed] = [savedState(), () => this.#changed()];
    this.#inspector = new Inspector(schemas);
    this.#options = new OptionForm(schemas, profiles, saved, changed);
    byId("source").addEventListener("input", () => this.#options.showDataset());
    this.#records = new RecordForm(datasets, saved, changed);
    this.#uploads = new UploadForm(saved, changed, () => (this.#mustReveal = true));
    this.#exports = new ExportPanel(schemas.format.enum ?? [], saved, changed);
    helpWithOptions();
    byId("resize-masks").addEventListener("click", () => this.#remedy("resize_mask", "true"));
    byId("stalled").addEventListener("click", () => this.#retry());

    const sample = saved.get("sample")?.split(",");
    if (sample) this.#uploads.useSample(sample);
    else changed();
  }

  #changed() {
    this.#latest.abort();
    const { signal } = (this.#latest = new AbortController());
    showWorking();
    clearPrediction();
    this.#uploads.follow(this.#options.inForce);
    const chosen = this.#records.source ?? this.#uploads.source;
    const hasOptions = chosen?.kind !== "sound";
    byId("option-section").hidden = !hasOptions;
    const source = chosen && { ...chosen, call: withOptions(chosen.call, hasOptions ? this.#options.query : {}) };
    this.#exports.offer(source?.call);
    setTimeout(() => signal.aborted || this.#update(source, signal), TYPING_PAUSE_MS);
  }

  #retry() {
    this.#inspector.forget();
    clearProblem();
    byId("output").focus({ preventScroll: true }); // The button that had the focus is gone.
    this.#changed();
  }

  /** @type {(option: string, value: string) => void} */
  #remedy = (option, value) => {
    byId("output").focus({ preventScroll: true });
    this.#options.set(option, value);
  };

  /**
   * @param {Source | undefined} source
   * @param {AbortSignal} signal
   */
  async #update(source, signal) {
    saveState({ ...this.#options.query, ...this.#records.state, ...this.#uploads.state, ...this.#exports.state });
    if (!source) this.#inspector.forget();
    const [outcome] = await Promise.allSettled([source && this.#inspector.inspect(source, this.#options.inForce, signal)]);
    if (signal.aborted) return;

    const inspection = outcome.status === "fulfilled" ? outcome.value : undefined;
    if (source && byId("welcome").contains(document.activeElement)) byId("output").focus({ preventScroll: true });
    byId("welcome").hidden = Boolean(source);
    byId("results").hidden = !inspection;
    showDone("");
    if (outcome.status === "rejected") showProblem(outcome.reason, () => this.#retry());
    else clearProblem();
    if (source && inspection) this.#show(source, inspection);
    if (this.#mustReveal && inspection && isNarrow()) byId("output").scrollIntoView();
    this.#mustReveal = false;
  }

  /**
   * @param {Source} source
   * @param {Inspection} inspection
   */
  #show({ kind, call }, inspection) {
    if (kind === "record") this.#options.showDataset(inspection.summary.options);
    for (const show of [showRecord, showPictures, showTokens, showTiming]) show(inspection);
    showTensors(inspection, this.#exports.format);
    this.#exports.showCode(); // The server may have asked for its key.
    const photo = kind === "upload" && this.#options.inForce.predictor ? inspection.image?.original : undefined;
    offerPrediction(photo && { call, photo, lacksText: !inspection.text && takesText(this.#options.inForce) });
    const warnings = showWarnings(inspection, this.#remedy);
    showDone(warnings > 0 ? `The result is ready, with ${counted(warnings, "warning")}.` : "The result is ready.");
  }
}

async function start() {
  clearProblem();
  showWorking();
  try {
    const schemas = (await getJSON("openapi.json")).components.schemas.Options.properties;
    new Playground(schemas, (await getJSON("v1/profiles")).profiles, (await getJSON("v1/datasets")).datasets);
    for (const waiting of document.querySelectorAll("[inert]")) waiting.removeAttribute("inert");
  } catch (error) {
    showDone("");
    showProblem(error, start);
  }
}

byId("skip").addEventListener("click", (event) => {
  event.preventDefault(); // The address may hold the page's state in its fragment.
  byId("output").focus();
});
start();
