// Says that the page is waiting, how far it has got, and when the server has gone quiet.

import { byId } from "./dom.js";
import { traffic } from "./transfer.js";

/** A quicker answer needs no sign. */
const NOTICEABLE_MS = 300;
const QUIET_MS = 5000;

/** @type {ReturnType<typeof setTimeout> | undefined} */
let noticeable;
/** @type {typeof noticeable} */
let quiet;

const isBusy = () => byId("output").ariaBusy === "true";

traffic.addEventListener("progress", (event) => {
  byId("progress").textContent = /** @type {CustomEvent<string>} */ (event).detail;
  if (!isBusy()) return;
  if (!byId("stalled").hidden) say("Working…");
  awaitTraffic();
});

/**
 * @param {string} message
 * @param {{stalled?: boolean, seen?: boolean}} [manner] What is not seen is for screen readers only.
 */
function say(message, { stalled = false, seen = true } = {}) {
  byId("status-text").textContent = message;
  byId("status").classList.toggle("unseen", !seen);
  byId("stalled").hidden = !stalled;
}

function awaitTraffic() {
  clearTimeout(quiet);
  quiet = setTimeout(() => say("The server has not answered yet.", { stalled: true }), QUIET_MS);
}

export function showWorking() {
  clearTimeout(noticeable);
  noticeable = setTimeout(() => say("Working…"), NOTICEABLE_MS);
  byId("output").ariaBusy = "true";
  byId("progress").textContent = "";
  awaitTraffic();
}

/** @param {string} outcome For those who cannot see the page change. */
export function showDone(outcome) {
  for (const timer of [noticeable, quiet]) clearTimeout(timer);
  byId("output").ariaBusy = "false";
  say(outcome, { seen: false });
}
