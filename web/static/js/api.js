// Calls to the API, with the server's key once it has asked for one.

/** @import { Call } from "./types.js" */
import { askForKey } from "./key-dialog.js";
import { addressOf } from "./server.js";

/** The server's answer to a request that it did not accept. */
export class Refusal extends Error {
  /** @param {{detail: string, field?: string}} problem */
  constructor({ detail, field }) {
    super(detail);
    this.field = field;
  }
}

let key = "";

export const needsKey = () => key !== "";

/**
 * @param {Call} call
 * @param {Record<string, string>} options
 * @returns {Call}
 */
export function withOptions(call, options) {
  return { ...call, query: { ...call.query, ...options } };
}

/**
 * @param {Call} call
 * @param {AbortSignal} [signal]
 * @returns {Promise<Response>}
 */
export async function send(call, signal) {
  const body = call.parts && new FormData();
  for (const [name, value] of call.parts ?? []) body?.append(name, value);
  // A header is a string of bytes, one to a character.
  const authorization = String.fromCharCode(...new TextEncoder().encode(`Bearer ${key}`));
  const headers = key ? { authorization } : undefined;
  const reply = await fetch(addressOf(call), { method: body ? "POST" : "GET", headers, body, signal }).catch((cause) => {
    throw new Error("No answer came. Check that the server is running, and that your files have not changed on disk.", { cause });
  });
  if (reply.ok) return reply;

  // A proxy in between may answer in its own way.
  const isProblem = reply.headers.get("Content-Type")?.startsWith("application/problem+json");
  const refusal = new Refusal(isProblem ? await reply.json() : { detail: `The server answered with status ${reply.status}.` });
  if (reply.status !== 401) throw refusal;
  key = await askForKey(key ? refusal.message : "");
  return send(call, signal);
}

/** @param {string} path */
export async function getJSON(path) {
  return (await send({ path, query: {} })).json();
}
