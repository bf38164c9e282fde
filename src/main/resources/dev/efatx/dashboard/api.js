// Requests to the service. Every URL is relative, so that the page also works below a prefix of a reverse proxy.
import {askForToken, token} from "./token.js";

const COMMAND_MILLIS = 15_000;

/** A request that came to nothing. Its message is for people. */
export class Problem extends Error {
  /** @param {string} [code] the API's own, if the service answered */
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

/** Counters have 64 bits, and a number holds 53. A reviver is slow, so only a text with such a number gets one. */
function parse(text) {
  if (!/:\s*-?\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value, context) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source) ? BigInt(context.source) : value);
}

function noAnswer() {
  throw new Problem("The service does not answer.");
}

/** @typedef {{body?: object, headers?: object, millis?: number}} Options `millis` limits the whole exchange */

/**
 * Fetches, asking for the token as often as it takes.
 * @param {Options} options
 * @returns {Promise<Response>} one that succeeded
 */
async function send(method, path, {body, headers, millis = COMMAND_MILLIS} = {}) {
  for (;;) {
    const given = token();
    const response = await fetch(path, {
      method,
      body: body && JSON.stringify(body),
      headers: {...headers, ...(given && {Authorization: `Bearer ${given}`})},
      cache: "no-store",
      // Snapshots are freed as the page closes.
      keepalive: method === "DELETE",
      signal: AbortSignal.timeout(millis),
    }).catch(noAnswer);
    if (response.ok) return response;
    const problem = await response.json().catch(() => ({}));
    if (response.status !== 401) throw new Problem(problem.detail ?? `The service answered ${response.status}.`, problem.code);
    if (given === token()) await askForToken();
  }
}

/**
 * @param {Options} [options]
 * @returns {Promise<any>} the answer's JSON
 * @throws {Problem}
 */
export async function request(method, path, options) {
  const text = await (await send(method, path, options)).text().catch(noAnswer);
  return text ? parse(text) : null;
}

/** @param {"endpoints" | "receivers"} kind */
export const pathOf = (kind, name) => `v1/${kind}/${encodeURIComponent(name)}`;

/**
 * @param {string} lastId empty for the whole history
 * @returns {Promise<{id: string, event: object}[]>} the events of all nodes after that one, oldest first
 */
export async function eventsAfter(lastId) {
  const headers = lastId ? {"Last-Event-ID": lastId} : {};
  const response = await send("GET", "v1/events?follow=false&since=1970-01-01T00:00:00Z", {headers, millis: 60_000});
  const text = await response.text().catch(noAnswer);
  return [...text.matchAll(/(?:^|\n)id: ([^\n]*)\nevent: [^\n]*\ndata: ([^\n]*)/g)].map(([, id, data]) => ({id, event: parse(data)}));
}

/** @returns {Promise<ImageBitmap | {peakDbfs: number[]}>} a look at the stream's next payload */
export async function preview(path, stream) {
  const response = await send("GET", `${path}/preview?stream=${encodeURIComponent(stream)}`, {millis: 4000});
  return response.headers.get("Content-Type") === "image/png" ? createImageBitmap(await response.blob()) : response.json();
}
