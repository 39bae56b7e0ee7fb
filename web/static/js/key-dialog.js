// The prompt for the server's key.

import { byId } from "./dom.js";

const dialog = byId("key-dialog", HTMLDialogElement);
const input = byId("key", HTMLInputElement);

/**
 * Resolves to what was entered when the dialog closes.
 * @param {string} complaint About the last key.
 * @returns {Promise<string>}
 */
export function askForKey(complaint) {
  byId("key-error").textContent = complaint;
  dialog.showModal();
  input.select();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(input.value.trim()), { once: true }));
}
