// The prompt for the server's key.

import { byId } from "./dom.js";

const dialog = byId("key-dialog", HTMLDialogElement);
const input = byId("key", HTMLInputElement);

dialog.addEventListener("submit", (event) => {
  if (!/\p{Cc}/u.test(input.value.trim())) return;
  event.preventDefault();
  complain("That has a tab or another control character, which no key can have. Enter it again.");
});
byId("key-cancel").addEventListener("click", () => dialog.close());

/** @param {string} complaint */
function complain(complaint) {
  byId("key-error").textContent = complaint;
  input.select();
}

/**
 * Resolves to what was entered, and fails if the user cancels.
 * @param {string} complaint About the last key.
 * @returns {Promise<string>}
 */
export async function askForKey(complaint) {
  dialog.returnValue = "";
  dialog.showModal();
  complain(complaint);
  await new Promise((closed) => dialog.addEventListener("close", closed, { once: true }));
  if (dialog.returnValue !== "entered") throw new Error("This server needs its key. Retry to enter it.");
  return input.value.trim();
}
