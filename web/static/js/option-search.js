// Ways through the long list of options: a search, and their descriptions.

import { byId } from "./dom.js";

export function helpWithOptions() {
  const [search, describe] = ["option-search", "describe"].map((id) => byId(id, HTMLInputElement));
  /** @type {Set<HTMLDetailsElement> | undefined} The groups that were open when a search began. */
  let wereOpen;

  function render() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const groups = [...byId("option-groups").querySelectorAll("details")];
    if (words.length > 0) wereOpen ??= new Set(groups.filter(({ open }) => open));
    for (const group of groups) {
      const fields = [...group.querySelectorAll(".option")];
      for (const field of fields) field.classList.toggle("unmatched", !words.every((word) => field.textContent?.toLowerCase().includes(word)));
      if (wereOpen) group.open = words.length > 0 || wereOpen.has(group);
    }
    if (words.length === 0) wereOpen = undefined;
    byId("no-option").hidden = Boolean(byId("option-groups").querySelector(".option:not(.unmatched)"));
    byId("options").classList.toggle("described", describe.checked || words.length > 0);
  }

  for (const control of [search, describe]) control.addEventListener("input", render);
}
