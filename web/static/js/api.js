// Calls to the API, with the server's key once it has asked for one.

/** @import { Call, Query } from "./types.js" */
import { askForKey } from "./key-dialog.js";
import { addressOf, queryText } from "./server.js";
import { transfer } from "./transfer.js";

/** The server's answer to a request that would fail again as it is. Any other error may pass, and is worth a retry. */
export class Refusal extends Error {
  /** @param {{detail: string, field?: string}} problem */
  constructor({ detail, field }) {
    super(detail);
    this.field = field;
  }
}

const PASSING_STATUSES = new Set([408, 429]);

let key = "";

export const needsKey = () => key !== "";

/**
 * @param {Call} call
 * @param {Query} options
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
  const reply = await transfer(addressOf(call), key ? { authorization } : {}, body, signal);
  if (reply.ok) return reply;

  // A proxy in between may answer in its own way.
  const isProblem = reply.headers.get("Content-Type")?.startsWith("application/problem+json");
  const problem = isProblem ? await reply.json() : { detail: `The server answered with status ${reply.status}.` };
  if (reply.status === 401) {
    key = await askForKey(key ? problem.detail : "");
    return send(call, signal);
  }
  throw reply.status >= 500 || PASSING_STATUSES.has(reply.status) ? new Error(problem.detail) : new Refusal(problem);
}

/**
 * Gets a reply for each of several queries, and uploads the files once.
 * @param {Call} call
 * @param {Query[]} queries Each takes the place of the call's own.
 * @param {AbortSignal} signal
 * @returns {Promise<{bodies: Blob[], timing: string}>} The timing is that of the first.
 */
export async function sendVariants(call, queries, signal) {
  const calls = call.parts ? [{ ...call, path: "v1/variants", query: { variant: queries.map(queryText) } }] : queries.map((query) => ({ ...call, query }));
  const replies = [];
  for (const each of calls) replies.push(await send(each, signal)); // In turn, so that none waits in the server's queue.
  const bodies = call.parts ? [...(await replies[0].formData()).values()] : await Promise.all(replies.map((reply) => reply.blob()));
  return { bodies: /** @type {Blob[]} */ (bodies), timing: replies[0].headers.get("Server-Timing") ?? "" };
}

/** @param {string} path */
export async function getJSON(path) {
  return (await send({ path, query: {} })).json();
}
