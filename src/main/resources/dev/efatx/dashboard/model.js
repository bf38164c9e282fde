// What the page knows. Events bring the figures; a refresh tells what exists, since nothing announces a deletion.
import {request} from "./api.js";
import * as format from "./format.js";

const CHART_SECONDS = 60;
const MIN_SAMPLES = 30;
const MAX_EVENTS = 100;
// A counter that has stopped stays listed this long, so that rows do not jump about.
const LINGER_MILLIS = 30_000;

/** An endpoint or a receiver, with its recent rates. */
class Resource {
  samples = [];
  #last = null;
  #seenAt = performance.now();

  constructor(view) {
    this.view = view;
  }

  get latest() {
    return this.samples.at(-1) ?? {};
  }

  /** An endpoint spends most of an outage connecting, and only moments in the state of error. */
  get failing() {
    const {state, lastError} = this.view;
    return state === "error" || (state === "connecting" && Boolean(lastError));
  }

  /** Events and answers overtake each other, so an earlier state counts only if it was asked for after the present one came. */
  see(view, askedAt = 0) {
    if (askedAt <= this.#seenAt && Date.parse(view.stateSince) < Date.parse(this.view.stateSince)) return;
    this.view = view;
    this.#seenAt = performance.now();
  }

  measure(event) {
    this.see(event);
    const {bytes, payloads, delivered, sent, latencyMicros} = event.stats;
    const now = {time: Date.parse(event.time) / 1000, bytes: Number(bytes), payloads: payloads ?? delivered + sent};
    const last = this.#last;
    this.#last = now;
    // Totals start again when the resource is made anew, or its node restarts.
    if (!last || now.time <= last.time || now.bytes < last.bytes) return;
    const seconds = now.time - last.time;
    const latency = now.payloads > last.payloads ? latencyMicros : null;
    this.samples.push({
      time: now.time,
      bits: ((now.bytes - last.bytes) * 8) / seconds,
      payloads: (now.payloads - last.payloads) / seconds,
      p50: latency?.p50 ?? null,
      p99: latency?.p99 ?? null,
    });
    while (this.samples.length > MIN_SAMPLES && this.samples[0].time < now.time - CHART_SECONDS) this.samples.shift();
  }
}

const counterKey = ({port, group, name}) => `${name} ${port} ${group}`;

class Link {
  #moving = new Map();
  #diffing = false;
  /** {path, counters, problem, dirty} while a diff is being kept. */
  mark = null;

  constructor(view) {
    this.view = view;
  }

  see(view) {
    this.view = view;
  }

  move(diff) {
    const now = performance.now();
    for (const counter of this.#moving.values()) counter.until = 0;
    // An idle link sends nothing, so a rate holds only until the next diff is overdue.
    const until = now + diff.seconds * 1500 + 1000;
    for (const counter of diff.counters) this.#moving.set(counterKey(counter), {...counter, until, seen: now});
    this.doubtMark();
  }

  doubtMark() {
    if (this.mark) this.mark.dirty = true;
  }

  /** The counters that move, or have moved since the mark. */
  counters() {
    const now = performance.now();
    const rows = new Map();
    for (const [key, counter] of this.#moving) {
      const live = now < counter.until;
      if (!live && now > counter.seen + LINGER_MILLIS) this.#moving.delete(key);
      else rows.set(key, {...counter, key, perSecond: live ? counter.perSecond : 0, fell: live && counter.fell, delta: 0});
    }
    for (const counter of this.mark?.counters ?? []) {
      const key = counterKey(counter);
      rows.set(key, {...counter, key, perSecond: 0, fell: false, ...rows.get(key), delta: counter.delta});
    }
    return [...rows.values()].sort((a, b) => a.key.localeCompare(b.key));
  }

  async setMark(base) {
    const snapshots = `${base}/links/${encodeURIComponent(this.view.name)}/snapshots`;
    try {
      const {id} = await request("POST", snapshots);
      this.mark = {path: `${snapshots}/${encodeURIComponent(id)}`, counters: [], dirty: true};
    } catch (error) {
      this.mark = {problem: error.message};
    }
  }

  clearMark() {
    // One that cannot be freed expires by itself.
    if (this.mark?.path) request("DELETE", this.mark.path).catch(() => {});
    this.mark = null;
  }

  /** Reads the diff again if anything has moved, and tells whether it did. */
  async updateMark() {
    const mark = this.mark;
    if (!mark?.path || !mark.dirty || this.#diffing) return false;
    mark.dirty = false;
    this.#diffing = true;
    try {
      mark.counters = (await request("GET", `${mark.path}/diff`)).counters;
      mark.problem = null;
    } catch (error) {
      mark.problem = error.message;
    }
    this.#diffing = false;
    return true;
  }
}

function reconcile(known, views, Type, askedAt) {
  const names = new Set(views.map(view => view.name));
  for (const name of known.keys()) if (!names.has(name)) known.delete(name);
  for (const view of views) {
    if (known.has(view.name)) known.get(view.name).see(view, askedAt);
    else known.set(view.name, new Type(view));
  }
}

export const byName = known => [...known.values()].sort((a, b) => a.view.name.localeCompare(b.view.name, "en", {numeric: true}));

export class FleetNode {
  endpoints = new Map();
  receivers = new Map();
  links = new Map();
  /** Newest first. */
  events = [];
  /** Its entry in /v1/nodes, once it has had one. */
  member = null;
  present = false;
  loaded = false;
  problem = "";
  markedAt = null;
  #refreshes = 0;

  constructor(name) {
    this.name = name;
  }

  get base() {
    return this.member?.self ? "v1" : `v1/nodes/${encodeURIComponent(this.name)}`;
  }

  get degraded() {
    return [...this.links.values()].filter(link => link.view.health === "degraded").length;
  }

  get troubled() {
    return this.degraded > 0 || [...this.endpoints.values()].some(endpoint => endpoint.failing);
  }

  async refresh() {
    const turn = ++this.#refreshes;
    const askedAt = performance.now();
    try {
      const [endpoints, receivers, links] = await Promise.all(
        ["endpoints", "receivers", "links"].map(kind => request("GET", `${this.base}/${kind}`)));
      // An answer from before a button was pressed must not undo what the button did.
      if (turn !== this.#refreshes) return;
      reconcile(this.endpoints, endpoints, Resource, askedAt);
      reconcile(this.receivers, receivers, Resource, askedAt);
      reconcile(this.links, links, Link, askedAt);
      // Events are lost while a connection or a node is away.
      this.links.forEach(link => link.doubtMark());
      this.loaded = true;
      this.problem = "";
    } catch (error) {
      if (turn === this.#refreshes) this.problem = error.message;
    }
  }

  /** Takes an event. One from the history says nothing of the present. */
  take(event, live) {
    switch (event.type) {
      case "endpoints.stats":
        this.endpoints.get(event.name)?.measure(event);
        break;
      case "receivers.stats":
        this.receivers.get(event.name)?.measure(event);
        break;
      case "endpoints.state":
        if (live) this.endpoints.get(event.name)?.see(event);
        this.#note(event, `endpoints/${event.name}`, event.state, format.tone(event.state));
        break;
      case "errors":
        this.#note(event, event.resource, format.fault(event), "bad");
        break;
      case "links.diff":
        if (live) this.links.get(event.link)?.move(event);
        if (event.health === "degraded") this.#note(event, `links/${event.link}`, event.findings.map(format.finding).join("; "), "bad");
        break;
    }
  }

  async setMark() {
    const time = Date.now();
    await Promise.all([...this.links.values()].map(link => link.setMark(this.base)));
    this.markedAt = time;
  }

  clearMark() {
    this.links.forEach(link => link.clearMark());
    this.markedAt = null;
  }

  #note({time}, subject, text, tone) {
    // A peer that is down gives the same error at each try, which would push out all else.
    const last = this.events.findIndex(event => event.subject === subject);
    const times = this.events[last]?.text === text ? this.events.splice(last, 1)[0].times + 1 : 1;
    this.events.unshift({time, subject, text, tone, times});
    this.events.length = Math.min(this.events.length, MAX_EVENTS);
  }
}
