// What the server noticed and did not refuse, with a remedy where one click is enough.

/** @import { Inspection } from "./types.js" */
import { button, byId, element } from "./dom.js";

/** @type {Record<string, {label: string, option: string, value: string} | undefined>} */
const REMEDIES = { transparency_dropped: { label: "Lay it over white", option: "background", value: "ffffff" } };

/**
 * @param {Inspection} inspection
 * @param {(option: string, value: string) => void} setOption
 * @returns {number} How many there are.
 */
export function showWarnings({ summary, text }, setOption) {
  // Both replies may tell of the same thing.
  const warnings = new Map([...(summary.meta.warnings ?? []), ...(text?.warnings ?? [])].map((warning) => [warning.detail, warning]));
  const notices = Array.from(warnings.values(), ({ code, detail }) => {
    const remedy = REMEDIES[code];
    const words = element("span", {}, element("code", {}, code), " ", detail);
    return element("li", { class: "notice" }, words, remedy ? button(remedy.label, () => setOption(remedy.option, remedy.value)) : "");
  });
  byId("warnings").replaceChildren(...notices);
  return notices.length;
}
