// One HTTP exchange. It uses XMLHttpRequest, because fetch cannot tell a slow upload from a silent server.

import { byteSize } from "./wording.js";

/** Has a "progress" event whenever bytes move. Its detail says how many, in words. */
export const traffic = new EventTarget();

/** @param {string} detail */
const report = (detail) => traffic.dispatchEvent(new CustomEvent("progress", { detail }));

/**
 * @param {string} address
 * @param {Record<string, string>} headers
 * @param {FormData} [body] Makes it a POST.
 * @param {AbortSignal} [signal]
 * @returns {Promise<Response>}
 */
export function transfer(address, headers, body, signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open(body ? "POST" : "GET", address);
    request.responseType = "arraybuffer";
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = ({ loaded, total }) => report(`sent ${byteSize(loaded)} of ${byteSize(total)}`);
    request.onprogress = ({ loaded }) => report(`received ${byteSize(loaded)}`);
    request.onload = () => resolve(responseOf(request));
    request.onerror = () => reject(new Error("No answer came. Check that the server is running, and that your files have not changed on disk."));
    request.onabort = () => reject(new Error("The request was cancelled."));
    signal?.addEventListener("abort", () => request.abort());
    request.send(body);
  });
}

/** @param {XMLHttpRequest} request */
function responseOf(request) {
  const headers = new Headers();
  for (const [, name, value] of request.getAllResponseHeaders().matchAll(/^(.+?): (.*)/gm)) headers.append(name, value);
  return new Response(request.response?.byteLength ? request.response : null, { status: request.status, headers });
}
