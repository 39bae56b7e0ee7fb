// The shapes, types and sizes of the reply that a download gives.

/** @import { Inspection, ListedTensor } from "./types.js" */
import { byId, element } from "./dom.js";
import { TOKEN_TENSORS } from "./inspect-text.js";
import { byteSize, rounded } from "./wording.js";

const MOST_LISTED = 12;

/** @param {ListedTensor} tensor */
function valuesOf({ data, shape, min = NaN, max = NaN }) {
  if (!data) return `${rounded(min)} to ${rounded(max)}`;
  if (data.length > MOST_LISTED) return [Math.min, Math.max].map((pick) => rounded(data.reduce((a, b) => pick(a, b)))).join(" to ");
  const rows = Map.groupBy(data, (_, i) => Math.floor(i / (shape.at(-1) ?? 1)));
  return Array.from(rows.values(), (row) => `[${row.map(rounded).join(", ")}]`).join("\n");
}

/** @param {ListedTensor} tensor */
const bytesOf = ({ dtype, shape }) => shape.reduce((product, side) => product * side, Number(dtype.replace(/\D/g, "")) / 8);

/**
 * Joins the image's tensors to the text's, as the server does for one request with both.
 * @param {Inspection} inspection
 * @param {string} format
 * @returns {[string, ListedTensor][]}
 */
function tensorsOf({ summary: { tensors, options }, text }, format) {
  const ownNames = new Map(options.outputs.map((entry) => [entry.slice(entry.indexOf(":") + 1), entry.split(":")[0]]));
  const forModel = format.startsWith("oip");
  const isRepeated = options.repeat_images === "true" || (options.repeat_images === "auto" && forModel);
  return Object.entries(tensors).flatMap(([name, tensor]) => {
    const own = ownNames.get(name) ?? name;
    if (TOKEN_TENSORS.includes(own)) return text ? [[name, text.tensors[own]]] : [];
    if (own === "sample_index" && forModel && ownNames.size === 0) return [];
    return [[name, isRepeated && text ? { ...tensor, shape: tensor.shape.with(0, text.expressions.length) } : tensor]];
  });
}

/**
 * @param {Inspection} inspection
 * @param {string} format
 */
export function showTensors(inspection, format) {
  const tensors = tensorsOf(inspection, format);
  const rows = tensors.map(([name, tensor]) => {
    const cells = [name, tensor.dtype, `[${tensor.shape.join(", ")}]`, valuesOf(tensor)].map((text) => element("td", {}, text));
    return element("tr", {}, ...cells, element("td", { class: "number" }, byteSize(bytesOf(tensor))));
  });
  byId("tensors").replaceChildren(...rows);
  byId("tensor-facts").textContent = byteSize(tensors.reduce((total, [, tensor]) => total + bytesOf(tensor), 0));
}
