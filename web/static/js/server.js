// Where the server is. Every address derives from this module's own, so the pages work behind a path prefix.

export const root = new URL("../../", import.meta.url);

/** @param {import("./types.js").Call} call */
export function addressOf({ path, query }) {
  const address = new URL(path, root);
  // Commas and colons are legal in a query, and lists read better with them.
  address.search = String(new URLSearchParams(query)).replace(/%2C|%3A/g, decodeURIComponent);
  return address.href;
}
