// Errors, beside the field at fault and in the server's words.

import { Refusal } from "./api.js";
import { byId, element } from "./dom.js";

const banner = byId("problem");

export function clearProblem() {
  banner.hidden = true;
  document.getElementById("field-error")?.remove();
  for (const control of document.querySelectorAll("[aria-invalid]")) {
    control.removeAttribute("aria-invalid");
    control.removeAttribute("aria-errormessage");
  }
}

/** @param {unknown} error */
export function showProblem(error) {
  clearProblem();
  const message = error instanceof Error ? error.message : String(error);
  const name = error instanceof Refusal ? error.field : undefined;
  const field = name ? document.querySelector(`[data-field="${CSS.escape(name)}"]`) : null;
  const control = field?.querySelector("input, select, textarea");
  banner.hidden = false;
  if (!field || !(control instanceof HTMLElement) || field.closest("[hidden]")) {
    banner.replaceChildren(message);
    return;
  }
  field.append(element("p", { id: "field-error", class: "error" }, message));
  field.closest("details")?.setAttribute("open", "");
  control.ariaInvalid = "true";
  control.setAttribute("aria-errormessage", "field-error");

  const jump = element("button", {}, "Go to the field");
  jump.addEventListener("click", () => control.focus());
  banner.replaceChildren(element("span", {}, message), jump);
}
