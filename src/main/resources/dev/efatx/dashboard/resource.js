// An endpoint or a receiver as the page knows it: its last answer, and the rates between answers.

/** Figures older than this are stale, and nothing is known of the time between two readings further apart. */
export const STALE_MILLIS = 3000;
export const HISTORY_MILLIS = 60_000;
// Over a shorter time, one frame more or less would look like a jump in the rate.
const SHORTEST_MILLIS = 500;

/**
 * @typedef {object} Sample Rates since the reading before. It has only its time where there was no reading.
 * @property {number} time
 * @property {number} [bits] per second
 * @property {number} [payloads] per second
 * @property {number} [p50] latency in microseconds, if any payload arrived
 * @property {number} [p99]
 */

export class Resource {
  /** @type {Sample[]} oldest first; replaced, never changed */
  samples = [];
  /** Its answer from the API. */
  view;
  /** Whether it has taken a payload lately, so that a preview is worth asking for. */
  flowing = false;
  #totals = null;
  #taken = 0;
  #takenAt = 0;

  /** @returns {Partial<Sample>} */
  get latest() {
    return this.samples.at(-1) ?? {};
  }

  see(view, time) {
    this.view = view;
    const taken = view.stats.accepted ?? view.stats.payloads;
    if (taken !== this.#taken) this.#takenAt = time;
    this.#taken = taken;
    this.flowing = time - this.#takenAt < STALE_MILLIS;
    this.#measure(view.stats, time);
  }

  #measure({bytes, payloads, delivered, sent, latencyMicros}, time) {
    const last = this.#totals;
    const now = {time, bytes: Number(bytes), payloads: payloads ?? delivered + sent};
    const millis = last ? time - last.time : 0;
    if (last && millis >= 0 && millis < SHORTEST_MILLIS) return;
    this.#totals = now;
    if (!last) return;
    const sample = {time};
    // Totals start again when the resource is replaced, and the browser's clock may be set back.
    if (millis > 0 && millis <= STALE_MILLIS && now.bytes >= last.bytes) {
      sample.bits = ((now.bytes - last.bytes) * 8000) / millis;
      sample.payloads = ((now.payloads - last.payloads) * 1000) / millis;
      if (sample.payloads > 0) Object.assign(sample, {p50: latencyMicros?.p50, p99: latencyMicros?.p99});
    }
    this.samples = [...this.samples.filter(old => old.time < time && old.time >= time - HISTORY_MILLIS), sample];
  }
}
