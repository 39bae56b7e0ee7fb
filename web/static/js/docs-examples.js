// The spec's examples, fitted to the server that shows them: its address, its key and its datasets.

/** @import { Dataset } from "./record-form.js" */
/** @import { Options } from "./types.js" */
import { copyOnClick, element } from "./dom.js";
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
  if (!/\bcurl /.test(code)) return element("pre", {}, code);
  const dataset = DATASET_ROUTE.test(code) ? server.datasets?.[0] : undefined;
  if (dataset) code = code.replace(DATASET_ROUTE, `v1/datasets/${dataset.name}/samples?index=0&split=${encodeURIComponent(largestSplit(dataset))}&format=summary`);
  code = code.replace(/'?localhost:8080\/([^\s']*)'?/g, (_, path) => shellQuote(root.href + path));
  if (server.needsKey && !isOpen && !code.includes("Authorization")) code = code.replace(/\bcurl /g, (curl) => `${curl}${KEY_HEADER} `);

  const [text, copy] = [element("pre", {}, code), element("button", {}, "Copy")];
  copyOnClick(copy, text);
  const note = dataset ? element("p", { class: "hint" }, `This command has been changed to ask for the first record of this server's dataset ${dataset.name}.`) : "";
  return element("div", {}, element("div", { class: "example" }, text, copy), note);
}

/** @param {Dataset} dataset */
const largestSplit = ({ lengths }) => Object.keys(lengths).reduce((a, b) => (lengths[b] > lengths[a] ? b : a));
