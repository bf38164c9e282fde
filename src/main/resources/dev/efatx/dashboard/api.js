// Every URL is relative, so that the page also works below a prefix of a reverse proxy.
import {byId, tell} from "./dom.js";

const TOKEN = "efatx.token";
const REQUEST_MILLIS = 15_000;
// The service writes a keep-alive every 10 seconds.
const SILENCE_MILLIS = 25_000;
const HISTORY_MILLIS = 3_600_000;

const dialog = byId("token");
let entered = null;

function askForToken() {
  entered ??= new Promise(resolve => {
    const form = dialog.root.querySelector("form");
    form.reset();
    tell(dialog.error, sessionStorage.getItem(TOKEN) ? "That token was refused." : "", "bad");
    // There is nothing to see without it, so Escape does not dismiss the question.
    dialog.root.onclose = () => entered && !dialog.root.open && dialog.root.showModal();
    form.onsubmit = event => {
      event.preventDefault();
      sessionStorage.setItem(TOKEN, form.elements.token.value.trim());
      entered = null;
      dialog.root.close();
      resolve();
    };
    dialog.root.showModal();
  });
  return entered;
}

/** Counters have 64 bits, and a number holds 53. */
function parse(text) {
  return JSON.parse(text, (_, value, context) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source) ? BigInt(context.source) : value);
}

/** Fetches, asking for the token as often as it takes. Each attempt gets fresh options, since they hold its time limit. */
async function authorized(path, makeOptions) {
  for (;;) {
    const token = sessionStorage.getItem(TOKEN);
    const {headers, ...options} = makeOptions();
    const response = await fetch(path, {
      ...options,
      cache: "no-store",
      headers: {...headers, ...(token && {Authorization: `Bearer ${token}`})},
    }).catch(() => {
      throw new Error("The service does not answer.");
    });
    if (response.ok) return response;
    if (response.status !== 401) {
      const problem = await response.json().catch(() => ({}));
      throw new Error(problem.detail ?? `The service answered ${response.status}.`);
    }
    if (token === sessionStorage.getItem(TOKEN)) await askForToken();
  }
}

/** Gives the answer's JSON, or throws an error whose message is for people. */
export async function request(method, path, body) {
  const response = await authorized(path, () => ({
    method,
    body: body && JSON.stringify(body),
    // Snapshots are freed as the page closes.
    keepalive: method === "DELETE",
    signal: AbortSignal.timeout(REQUEST_MILLIS),
  }));
  return response.status === 204 ? null : parse(await response.text());
}

export const sleep = millis => new Promise(resolve => setTimeout(resolve, millis));

/** Follows the events of all nodes for ever, from an hour ago. It uses fetch because EventSource cannot send a token. */
export async function follow({onOpen, onEvent, onLost}) {
  const since = new Date(Date.now() - HISTORY_MILLIS).toISOString();
  let lastId = "";
  for (let failures = 0; ; failures++) {
    let connection;
    let watchdog;
    const expectMore = () => {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => connection.abort(), SILENCE_MILLIS);
    };
    try {
      const response = await authorized(`v1/events?since=${since}`, () => {
        connection = new AbortController();
        expectMore();
        return {signal: connection.signal, headers: lastId ? {"Last-Event-ID": lastId} : {}};
      });
      failures = 0;
      onOpen();
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      const read = () => reader.read().catch(() => ({done: true}));
      let unfinished = "";
      let live = false;
      for (let chunk = await read(); !chunk.done; chunk = await read()) {
        expectMore();
        const blocks = (unfinished + chunk.value).split("\n\n");
        unfinished = blocks.pop();
        for (const block of blocks) {
          live ||= block === ": live";
          const [, id, data] = /^id: (.*)\nevent: .*\ndata: ([^\n]*)$/.exec(block) ?? [];
          if (!data) continue;
          lastId = id;
          onEvent(parse(data), live);
        }
      }
      onLost("The connection to the service broke.");
    } catch (error) {
      onLost(error.message);
    }
    clearTimeout(watchdog);
    connection.abort();
    await sleep(Math.min(500 * 2 ** failures, 4000));
  }
}
