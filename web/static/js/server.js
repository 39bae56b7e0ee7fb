// Where the server is. Every address derives from this module's own, so the pages work behind a path prefix.

/** @import { Call, Query } from "./types.js" */

export const root = new URL("../../", import.meta.url);

/** @param {Query} query A list becomes a repeated name. */
export function queryText(query) {
  const pairs = Object.entries(query).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  // Commas and colons are legal in a query, and lists read better with them.
  return String(new URLSearchParams(pairs)).replace(/%2C|%3A/g, decodeURIComponent);
}

/** @param {Call} call */
export function addressOf({ path, query }) {
  const address = new URL(path, root);
  address.search = queryText(query);
  return address.href;
}
