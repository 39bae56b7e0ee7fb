// Errors, beside the field at fault and in the server's words.

import { Refusal } from "./api.js";
import { button, byId, element } from "./dom.js";
import { messageOf } from "./wording.js";

const banner = byId("problem");

export function clearProblem() {
  banner.hidden = true;
  document.getElementById("field-error")?.remove();
  for (const control of document.querySelectorAll("[aria-invalid]")) {
    control.removeAttribute("aria-invalid");
    control.removeAttribute("aria-errormessage");
  }
}

/**
 * @param {unknown} error
 * @param {() => void} retry Offered where the same request could succeed later.
 */
export function showProblem(error, retry) {
  clearProblem();
  const message = messageOf(error);
  banner.hidden = false;
  banner.replaceChildren(element("span", {}, message));
  if (!(error instanceof Refusal)) return banner.append(button("Retry", retry));

  // The server numbers a field that comes more than once, as in mask[1].
  const name = error.field?.match(/^\w+/)?.[0];
  const field = document.querySelector(`[data-field="${name}"]`);
  const control = field?.querySelector("input, select, textarea");
  if (!field || !(control instanceof HTMLElement) || field.closest("[hidden]")) return;
  field.append(element("p", { id: "field-error", class: "error" }, message));
  field.closest("details")?.setAttribute("open", "");
  control.ariaInvalid = "true";
  control.setAttribute("aria-errormessage", "field-error");
  banner.append(button("Go to the field", () => control.focus()));
}
