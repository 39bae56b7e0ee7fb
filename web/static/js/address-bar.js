// The page's state in its address, so that a reload, Back and a shared link all keep it. Files and the key are never there.

/** @import { Query } from "./types.js" */
import { queryText } from "./server.js";

/** Servers and proxies refuse longer addresses. They are not sent a fragment. */
const LONGEST_QUERY = 4000;
const STORAGE_KEY = "refprep-playground";

export function savedState() {
  return new URLSearchParams(location.search || location.hash.slice(1));
}

/** @param {Query} state Empty values are left out. */
export function saveState(state) {
  const text = queryText(Object.fromEntries(Object.entries(state).filter(([, value]) => value.length > 0)));
  const ending = text && (text.length > LONGEST_QUERY ? "#" : "?") + text;
  history.replaceState(null, "", location.pathname + ending);
  storage()?.setItem(STORAGE_KEY, ending);
}

/** The address of the playground as this tab left it. */
export function lastPlayground() {
  return `./${storage()?.getItem(STORAGE_KEY) ?? ""}`;
}

function storage() {
  try {
    return sessionStorage;
  } catch {
    return undefined; // The browser blocks site data.
  }
}
