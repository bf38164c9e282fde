// One node's recent events, in words, with repeats folded.
import * as format from "./format.js";

const MAX_ENTRIES = 100;

/**
 * @typedef {object} Entry
 * @property {number} time by the node's clock
 * @property {string} subject such as "endpoints/studio"
 * @property {string} text
 * @property {import("./dom.js").Tone} tone
 * @property {number} times how often it has come in a row
 * @property {object} [fault] the error that it tells of
 */

const subjectOf = (resource, destination) => (destination && destination !== "default" ? `${resource} → ${destination}` : resource);

export class Log {
  /** @type {Entry[]} newest first */
  entries = [];
  /** When the node's present run began. Nothing is folded into an entry from before. */
  startedAt = 0;
  /** By endpoint, and then by destination, the state that was told last. */
  #states = new Map();

  restarted(startedAt) {
    this.#states.clear();
    this.#add(startedAt, "service", "restarted", "warn");
  }

  take(event) {
    const time = Date.parse(event.time);
    if (event.type === "endpoints.state") {
      this.#takeState(event, time);
    } else if (event.type === "errors") {
      this.#add(time, subjectOf(event.resource, event.destination), format.fault(event), "bad", event);
    } else if (event.type === "links.diff") {
      this.#add(time, `links/${event.link}`, event.findings.map(format.finding).join("; "), "warn");
    }
  }

  #takeState({name, state, destination, destinations, deleted}, time) {
    const resource = `endpoints/${name}`;
    if (deleted) {
      if (this.#states.delete(name) || this.#lastOf(resource)?.text !== "deleted") this.#add(time, resource, "deleted", "");
      return;
    }
    const own = destination ? (destinations[destination]?.state ?? "removed") : state;
    // A destination that is down goes to and fro between these two, and its errors have events of their own.
    const word = own === "error" ? "connecting" : own;
    const told = this.#states.get(name) ?? new Map();
    const subject = subjectOf(resource, destination);
    if (told.get(subject) !== word) this.#add(time, subject, word, format.tone(word));
    this.#states.set(name, told.set(subject, word));
  }

  #lastOf(subject) {
    return this.entries.find(entry => entry.subject === subject);
  }

  #add(time, subject, text, tone, fault) {
    const last = this.#lastOf(subject);
    const repeats = last?.text === text && last.time < this.startedAt === time < this.startedAt;
    const entry = Object.assign(repeats ? last : {subject, text, tone, times: 0}, {time, fault});
    entry.times++;
    this.entries = [entry, ...this.entries.filter(other => other !== entry)].sort((a, b) => b.time - a.time).slice(0, MAX_ENTRIES);
  }
}
