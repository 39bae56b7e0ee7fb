// A request as code. The key is always read from the environment.

/** @import { Call } from "./types.js" */
import { sampleAddress } from "./sample.js";
import { addressOf } from "./server.js";
import { KEY_HEADER, shellQuote } from "./shell.js";

/** @typedef {(call: Call, server: {needsKey: boolean}) => string} Snippet */

const JSON_FORMATS = new Set(["json", "summary", "oip-json"]);

/** A model server needs it with a body in the format oip. */
export const LENGTH_HEADER = "Inference-Header-Content-Length";

/** @type {Record<string, {imports: string[], read: string} | undefined>} */
const PYTHON_READERS = {
  safetensors: { imports: ["import requests", "from safetensors.numpy import load"], read: "tensors = load(reply.content)" },
  npz: { imports: ["import io", "import numpy as np", "import requests"], read: "tensors = np.load(io.BytesIO(reply.content))" },
};

/** A JSON string is a literal in Python and JavaScript too. @param {string} text */
const literal = (text) => JSON.stringify(text);

/** @param {(string | false)[]} all */
const lines = (...all) => all.filter((line) => line !== false).join("\n");

/** @param {string} format */
export function replyFileName(format) {
  return `reply.${JSON_FORMATS.has(format) ? "json" : format}`;
}

/**
 * The parts, with a path for each file. A browser tells only names, and an image and its mask often share one.
 * The later file then gets a folder, so that the code fails rather than send the same file twice.
 * The sample's files have an address, from which the code gets them.
 * @param {Call} call
 */
function partsOf({ parts = [] }) {
  const paths = new Set();
  return parts.map(([name, value], i) => {
    if (typeof value === "string") return { name, value, isFile: false };
    const path = paths.has(value.name) ? `${name}-${i}/${value.name}` : value.name;
    paths.add(path);
    return { name, value: path, isFile: true, address: sampleAddress(value) };
  });
}

/**
 * In -F, a comma or semicolon ends a path unless it is quoted, and a lone hyphen is standard input.
 * @param {string} path
 */
function curlPath(path) {
  if (path === "-") return "./-";
  return /^[\w./-]+$/.test(path) ? path : `"${path.replace(/["\\]/g, "\\$&")}"`;
}

/** @type {Snippet} */
function curl(call, { needsKey }) {
  const format = String(call.query.format);
  const parts = partsOf(call);
  const downloads = parts.flatMap(({ value, address }) => (address ? [`curl -fsS --create-dirs -o ${shellQuote(value)} ${shellQuote(address)} &&`] : []));
  const command = [
    // With -o, --fail-with-body would save an error as the reply.
    `curl ${format === "summary" ? "--fail-with-body" : "--fail"} ${shellQuote(addressOf(call))}`,
    ...(needsKey ? [KEY_HEADER] : []),
    // -F would read text that starts with @ or < from a file, and cut it at a semicolon.
    ...parts.map(({ name, value, isFile }) =>
      isFile ? `-F ${shellQuote(`${name}=@${curlPath(value)}`)}` : `--form-string ${shellQuote(`${name}=${value}`)}`,
    ),
    ...(format === "summary" ? [] : [`-o ${replyFileName(format)}`]),
    ...(format === "oip" ? [`--dump-header - # The model server needs ${LENGTH_HEADER}.`] : []),
  ];
  return lines(...downloads, command.join(" \\\n  "));
}

/** @type {Snippet} */
function python(call, { needsKey }) {
  const format = String(call.query.format);
  const { imports, read } = PYTHON_READERS[format] ?? {
    imports: ["import requests"],
    read: JSON_FORMATS.has(format) ? "result = reply.json()" : "body = reply.content",
  };
  const parts = partsOf(call).map(({ name, value, isFile, address }) => {
    const file = address ? `(${literal(value)}, requests.get(${literal(address)}).content)` : `open(${literal(value)}, "rb")`;
    return `        (${literal(name)}, ${isFile ? file : `(None, ${literal(value)})`}),`;
  });
  return lines(
    needsKey && "import os",
    ...imports,
    "",
    `reply = requests.${call.parts ? "post" : "get"}(`,
    `    ${literal(addressOf(call))},`,
    needsKey && `    headers={"Authorization": "Bearer " + os.environ["REFPREP_API_KEY"]},`,
    ...(call.parts ? ["    files=[", ...parts, "    ],"] : []),
    ")",
    "if not reply.ok:",
    "    raise RuntimeError(reply.text)",
    read,
    format === "oip" && `print("${LENGTH_HEADER}:", reply.headers["${LENGTH_HEADER}"])`,
  );
}

/** @type {Snippet} */
function node(call, { needsKey }) {
  const format = String(call.query.format);
  const parts = partsOf(call);
  const appends = parts.map(({ name, value, isFile, address }) => {
    const file = address ? `await (await fetch(${literal(address)})).blob()` : `await openAsBlob(${literal(value)})`;
    return `body.append(${literal(name)}, ${isFile ? `${file}, ` : ""}${literal(value)});`;
  });
  return lines(
    "// Save as request.mjs, and run: node request.mjs",
    parts.some(({ isFile, address }) => isFile && !address) && 'import { openAsBlob } from "node:fs";\n',
    ...(call.parts ? ["const body = new FormData();", ...appends] : []),
    `const reply = await fetch(${literal(addressOf(call))}, {`,
    `  method: "${call.parts ? "POST" : "GET"}",`,
    needsKey && "  headers: { Authorization: `Bearer ${process.env.REFPREP_API_KEY}` },",
    Boolean(call.parts) && "  body,",
    "});",
    "if (!reply.ok) throw new Error(await reply.text());",
    JSON_FORMATS.has(format) ? "const result = await reply.json();" : "const bytes = await reply.arrayBuffer();",
    format === "oip" && `console.log("${LENGTH_HEADER}:", reply.headers.get("${LENGTH_HEADER}"));`,
  );
}

/** @type {Record<string, Snippet>} */
export const SNIPPETS = { curl, Python: python, "Node.js": node };
