// A link as the page knows it: its last answer, and the counters that have moved lately.

// A counter that has stopped stays listed this long, so that rows do not jump about.
const LINGER_MILLIS = 30_000;

const keyOf = ({port, group, name}) => `${name} ${port} ${group}`;

export class Link {
  /** Its answer from the API. */
  view;
  #moving = new Map();

  see(view, time) {
    this.view = view;
    for (const [key, counter] of this.#moving) {
      if (time - counter.movedAt > LINGER_MILLIS) this.#moving.delete(key);
      else Object.assign(counter, {perSecond: 0, fell: false});
    }
    for (const counter of view.lastDiff?.counters ?? []) this.#moving.set(keyOf(counter), {...counter, movedAt: time});
  }

  /**
   * @param {object[]} changes the counters of a diff since a snapshot
   * @returns {object[]} those and the ones that move, by name, each with its `perSecond` and its `delta` in that diff
   */
  counters(changes = []) {
    const rows = new Map([...this.#moving].map(([key, counter]) => [key, {...counter, key, delta: 0}]));
    for (const counter of changes) {
      const key = keyOf(counter);
      rows.set(key, {...counter, key, perSecond: 0, fell: false, ...rows.get(key), delta: counter.delta});
    }
    return [...rows.values()].sort((a, b) => a.key.localeCompare(b.key));
  }
}
