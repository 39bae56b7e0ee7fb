// The spec's examples, fitted to the server that shows them: its address, its key and its datasets.

/** @import { Dataset } from "./record-form.js" */
/** @import { Options } from "./types.js" */
import { copyOnClick, element } from "./dom.js";
import { inline } from "./markdown.js";
import { root } from "./server.js";
import { KEY_HEADER, shellQuote } from "./shell.js";

/** @typedef {{needsKey: boolean, profiles?: Record<string, Options>, datasets?: Dataset[]}} Server What it tells a caller without a key. */

const DATASET_ROUTE = /v1\/datasets\/[^/\s]+\/samples[^\s']*/;

/** @returns {Promise<Server>} */
export async function askServer() {
  /** @param {string} path */
  const get = (path) => fetch(new URL(path, root));
  const profiles = await get("v1/profiles");
  if (!profiles.ok) return { needsKey: profiles.status === 401 };
  return { needsKey: false, ...(await profiles.json()), ...(await (await get("v1/datasets")).json()) };
}

/**
 * @param {string} code A shell command, or anything else, which is shown as it is.
 * @param {Server} server
 * @param {{isOpen?: boolean}} [route] An open route needs no key.
 */
export function example(code, server, { isOpen = false } = {}) {
  if (!/\bcurl /.test(code)) return element("pre", { tabindex: "0" }, code);
  const note = noteOn(code, server);
  const dataset = server.datasets?.[0];
  if (dataset) code = code.replace(DATASET_ROUTE, `v1/datasets/${dataset.name}/samples?index=0&split=${encodeURIComponent(largestSplit(dataset))}&format=summary`);
  code = code.replace(/'?localhost:8080\/([^\s']*)'?/g, (_, path) => shellQuote(root.href + path));
  if (server.needsKey && !isOpen && !code.includes("Authorization")) code = code.replace(/\bcurl /g, (curl) => `${curl}${KEY_HEADER} `);

  const [text, copy] = [element("pre", {}, code), element("button", {}, "Copy")];
  copyOnClick(copy, text);
  return element("div", {}, element("div", { class: "example" }, text, copy), note ? element("p", { class: "hint" }, ...inline(note)) : "");
}

/** @param {Dataset} dataset */
const largestSplit = ({ lengths }) => Object.keys(lengths).reduce((a, b) => (lengths[b] > lengths[a] ? b : a));

/**
 * Says why an example would be a 404 here.
 * @param {string} code
 * @param {Server} server
 */
function noteOn(code, { datasets, profiles }) {
  if (DATASET_ROUTE.test(code) && !datasets?.length) return "This needs a dataset of that name. Start the server with `--dataset val=refer-lmdb:PATH`.";
  if (code.includes("v1/predict") && !profiles?.cgformer.predictor) return "This needs a model server. Start refprep with `--predictor cgformer=URL`.";
  return "";
}
