// What the server noticed and did not refuse, with a remedy where one click is enough.

/** @import { Inspection, Warning } from "./types.js" */
import { button, byId, element } from "./dom.js";

/** @type {Record<string, {label: string, option: string, value: string} | undefined>} */
const REMEDIES = { transparency_dropped: { label: "Lay it over white", option: "background", value: "ffffff" } };

/** @param {Warning} warning */
const isOfText = ({ field }) => field.startsWith("expression");

/**
 * @param {Inspection} inspection
 * @param {(option: string, value: string) => void} setOption
 * @returns {number} How many there are.
 */
export function showWarnings({ summary, text }, setOption) {
  // The summary's text may be a stand-in, and a record's text comes with its image.
  const warnings = [...(summary.meta.warnings ?? []).filter((warning) => !isOfText(warning)), ...(text?.warnings ?? []).filter(isOfText)];
  const notices = warnings.map(({ code, detail }) => {
    const remedy = REMEDIES[code];
    const words = element("span", {}, element("code", {}, code), " ", detail);
    return element("li", { class: "notice" }, words, remedy ? button(remedy.label, () => setOption(remedy.option, remedy.value)) : "");
  });
  byId("warnings").replaceChildren(...notices);
  return notices.length;
}
