// "Diff from now": takes a snapshot of each of a node's links, and keeps reading what has changed since.
import {request} from "./api.js";
import {Loop} from "./loop.js";

const PERIOD_MILLIS = 1000;

/** @returns {Promise<import("./store.js").Mark>} */
async function takeSnapshot(node, link) {
  const snapshots = `${node.base}/links/${encodeURIComponent(link)}/snapshots`;
  try {
    const {id} = await request("POST", snapshots);
    return {path: `${snapshots}/${encodeURIComponent(id)}`, counters: []};
  } catch (error) {
    return {problem: error.message};
  }
}

/**
 * @param {import("./store.js").Store} store
 * @returns {(node: import("./store.js").NodeState) => Promise<void>} begins a node's diff, or ends the one that it has
 */
export function keepDiffs(store) {
  async function begin(node) {
    const diff = {since: Date.now(), marks: new Map()};
    await Promise.all([...node.links.keys()].map(async link => diff.marks.set(link, await takeSnapshot(node, link))));
    store.setDiff(node, diff);
  }

  function end(node) {
    // One that cannot be freed expires by itself.
    node.diff?.marks.forEach(({path}) => path && request("DELETE", path).catch(() => {}));
    store.setDiff(node, null);
  }

  new Loop(PERIOD_MILLIS, async () => {
    const node = store.shown;
    for (const mark of node?.diff?.marks.values() ?? []) {
      if (!mark.path || !node.diff || node.stale) continue;
      store.takeMark(mark, await request("GET", `${mark.path}/diff`).then(
        ({counters}) => ({counters, problem: ""}),
        error => ({problem: error.message})));
    }
  });
  addEventListener("pagehide", () => store.nodes.forEach(end));
  return async node => (node.diff ? end(node) : begin(node));
}
