// Feeds the store. A browser has six connections to a host for all its tabs together, so the page holds none open:
// each loop makes one short request at a time.
import {Problem, eventsAfter, request} from "./api.js";
import {Loop} from "./loop.js";

const PERIOD_MILLIS = 1000;
const TIMEOUT_MILLIS = 4000;
// A node that hangs takes up a connection for each try.
const RETRY_MILLIS = 10_000;

const get = path => request("GET", path, {millis: TIMEOUT_MILLIS});

/** Handles what the service did, and lets a bug through. */
const onProblem = handle => error => {
  if (!(error instanceof Problem)) throw error;
  handle(error.message);
};

/**
 * @param {import("./store.js").Store} store
 * @returns {() => Promise<void>} reads the shown node and the events again at once
 */
export function startPolling(store) {
  const dueAt = new WeakMap();
  let lastEventId = "";

  async function readLists(node) {
    const reading = {};
    for (const kind of ["endpoints", "receivers", "links"]) {
      reading[kind] = {views: await get(`${node.base}/${kind}`), time: Date.now()};
    }
    store.takeReading(node, reading);
  }

  const read = node => readLists(node).catch(onProblem(message => store.takeFailure(node, message)));

  const readMembers = async () => store.takeMembers(await get("v1/nodes?gone=true"));

  async function readShown() {
    await readMembers();
    if (!store.shown.member.gone) await read(store.shown);
  }

  /** One for each turn, so that a large fleet costs no more than a small one. */
  async function readAnother() {
    const due = node => dueAt.get(node) ?? 0;
    const [node] = store.nodes.filter(each => each !== store.shown && !each.member.gone).sort((a, b) => due(a) - due(b));
    if (!node || store.problem || due(node) > performance.now()) return;
    await read(node);
    dueAt.set(node, performance.now() + (node.problem ? RETRY_MILLIS : 0));
  }

  async function readEvents() {
    if (store.problem) return;
    const news = await eventsAfter(lastEventId);
    if (news.length === 0) return;
    // A log must know of a restart before it gets the new run's events, or it would take them for repeats.
    await readMembers();
    lastEventId = news.at(-1).id;
    store.takeEvents(news.map(({event}) => event));
  }

  const shown = new Loop(PERIOD_MILLIS, () => readShown().catch(onProblem(message => store.takeProblem(message))));
  // The loop above tells the user when the service is away, and the history keeps what is missed.
  const events = new Loop(PERIOD_MILLIS, () => readEvents().catch(onProblem(() => {})));
  new Loop(PERIOD_MILLIS, readAnother);
  return () => {
    events.now();
    return shown.now();
  };
}
