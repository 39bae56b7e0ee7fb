// Joins the forms to the panels: each change replaces the request in flight.

/** @import { Call, OptionSchema } from "./types.js" */
import { getJSON, withOptions } from "./api.js";
import { byId } from "./dom.js";
import { ExportPanel } from "./export-panel.js";
import { inspect } from "./inspect.js";
import { OptionForm } from "./option-form.js";
import { showPictures } from "./picture-panel.js";
import { clearProblem, showProblem } from "./problem.js";
import { RecordForm } from "./record-form.js";
import { showTensors } from "./tensor-panel.js";
import { showTiming } from "./timing-panel.js";
import { showTokens } from "./token-panel.js";
import { UploadForm } from "./upload-form.js";

const TYPING_PAUSE_MS = 120;

async function start() {
  /** @type {Record<string, OptionSchema>} */
  const schemas = (await getJSON("openapi.json")).components.schemas.Options.properties;
  const options = new OptionForm(schemas, (await getJSON("v1/profiles")).profiles, changed);
  const records = new RecordForm((await getJSON("v1/datasets")).datasets, changed);
  const uploads = new UploadForm(changed);
  const exports = new ExportPanel(schemas.format.enum ?? []);
  byId("resize-masks").addEventListener("click", () => options.set("resize_mask", "true"));
  let latest = new AbortController();

  function changed() {
    latest.abort();
    latest = new AbortController();
    byId("output").ariaBusy = "true";
    const source = records.call ?? uploads.call;
    const call = source && withOptions(source, options.query);
    exports.show(call);
    setTimeout(update, TYPING_PAUSE_MS, call, latest.signal);
  }

  /**
   * @param {Call | undefined} call
   * @param {AbortSignal} signal
   */
  async function update(call, signal) {
    if (signal.aborted) return;
    const [outcome] = await Promise.allSettled([call && inspect(call, Number(schemas.max_tokens.maximum), signal)]);
    if (signal.aborted) return;

    byId("output").ariaBusy = "false";
    byId("results").classList.toggle("stale", outcome.status === "rejected");
    byId("welcome").hidden = Boolean(call);
    if (outcome.status === "rejected") return showProblem(outcome.reason);
    clearProblem();
    byId("results").hidden = !outcome.value;
    if (!outcome.value) return;
    options.showInForce(outcome.value.summary.options);
    for (const show of [showPictures, showTokens, showTensors, showTiming]) show(outcome.value);
  }

  for (const waiting of document.querySelectorAll("[inert]")) waiting.removeAttribute("inert");
  byId("output").ariaBusy = "false";
}

start().catch(showProblem);
