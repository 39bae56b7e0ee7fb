// The reply's shapes, types and sizes.

/** @import { Inspection, Summary } from "./types.js" */
import { byId, element } from "./dom.js";
import { byteSize, rounded } from "./wording.js";

const MOST_LISTED = 12;

/** @param {Summary["tensors"][string]} tensor */
function valuesOf({ data, shape, min = NaN, max = NaN }) {
  if (!data) return `${rounded(min)} to ${rounded(max)}`;
  if (data.length > MOST_LISTED) return `${rounded(Math.min(...data))} to ${rounded(Math.max(...data))}`;
  const rows = Map.groupBy(data, (_, i) => Math.floor(i / (shape.at(-1) ?? 1)));
  return Array.from(rows.values(), (row) => `[${row.map(rounded).join(", ")}]`).join("\n");
}

/** @param {Inspection} inspection */
export function showTensors({ summary, reply }) {
  let total = 0;
  const rows = Array.from(reply, ([name, { bytes }]) => {
    const tensor = summary.tensors[name];
    total += bytes;
    const cells = [name, tensor.dtype, `[${tensor.shape.join(", ")}]`, valuesOf(tensor)].map((text) => element("td", {}, text));
    return element("tr", {}, ...cells, element("td", { class: "number" }, byteSize(bytes)));
  });
  byId("tensors").replaceChildren(...rows);
  byId("tensor-facts").textContent = byteSize(total);
}
