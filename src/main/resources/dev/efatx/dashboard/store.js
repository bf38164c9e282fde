// The one owner of the page's state. The poller and the user's choices change it through its methods; views only read it.
import {Link} from "./link.js";
import {Log} from "./log.js";
import {Resource, STALE_MILLIS} from "./resource.js";

const RANKS = {failing: 0, degraded: 1};
const names = new Intl.Collator("en", {numeric: true});

/** A stopped endpoint is no trouble, and keeps its place, so that it does not jump away from whoever stopped it. */
export const rank = health => RANKS[health] ?? 2;
export const isTrouble = health => health in RANKS;

/** Endpoints, receivers or links: the worst first, and then by name. */
export const troubleFirst = known =>
  [...known.values()].sort(({view: a}, {view: b}) => rank(a.health) - rank(b.health) || names.compare(a.name, b.name));

/** @typedef {{path?: string, counters?: object[], problem?: string}} Mark a link's snapshot, and what has changed since */

/** One run of one node. A restart makes a new one, so that no figure, message or diff outlives its process. */
export class NodeState {
  /** @type {Map<string, Resource>} */
  endpoints = new Map();
  /** @type {Map<string, Resource>} */
  receivers = new Map();
  /** @type {Map<string, Link>} */
  links = new Map();
  /** When its endpoints were last read; null before the first reading. */
  readAt = null;
  /** Why the last reading failed, if it did. */
  problem = "";
  /** @type {?{since: number, marks: Map<string, Mark>}} while the user keeps a diff of its links */
  diff = null;

  /** @param {object} member its entry in /v1/nodes */
  constructor(member) {
    this.member = member;
  }

  get name() {
    return this.member.name;
  }

  get base() {
    return this.member.self ? "v1" : `v1/nodes/${encodeURIComponent(this.name)}`;
  }

  get age() {
    return Date.now() - this.readAt;
  }

  get stale() {
    return this.readAt !== null && this.age > STALE_MILLIS;
  }
}

export class Store {
  #nodes = new Map();
  #logs = new Map();
  #listeners = [];
  #chosen = "";
  #filter = "";
  #problem = "";

  /** The listener is called after each change. */
  subscribe(listener) {
    this.#listeners.push(listener);
  }

  /** @returns {NodeState[]} by name */
  get nodes() {
    return [...this.#nodes.values()].sort((a, b) => names.compare(a.name, b.name));
  }

  /** @returns {NodeState | undefined} the chosen node, or else the one that serves the page, once that has answered */
  get shown() {
    return this.#nodes.get(this.#chosen) ?? this.nodes.find(node => node.member.self);
  }

  get filter() {
    return this.#filter;
  }

  /** Why the service that serves the page cannot be read, if it cannot. */
  get problem() {
    return this.#problem;
  }

  /** @returns {Log} */
  logOf(name) {
    if (!this.#logs.has(name)) this.#logs.set(name, new Log());
    return this.#logs.get(name);
  }

  /** Whether each word of the filter is in one of the texts, in any case. */
  matches(...texts) {
    if (!this.#filter) return true;
    const all = texts.join(" ").toLowerCase();
    return this.#filter.toLowerCase().split(/\s+/).every(word => all.includes(word));
  }

  choose(name) {
    this.#chosen = name;
    this.#changed();
  }

  setFilter(text) {
    this.#filter = text;
    this.#changed();
  }

  takeMembers(members) {
    const known = this.#nodes;
    this.#nodes = new Map();
    for (const member of members) {
      const old = known.get(member.name);
      const sameRun = old?.member.startedAt === member.startedAt;
      const log = this.logOf(member.name);
      log.startedAt = Date.parse(member.startedAt);
      if (old && !sameRun) log.restarted(log.startedAt);
      this.#nodes.set(member.name, old && sameRun ? Object.assign(old, {member}) : new NodeState(member));
    }
    this.#problem = "";
    this.#changed();
  }

  takeProblem(message) {
    this.#problem = message;
    this.#changed();
  }

  /** @param {Record<"endpoints" | "receivers" | "links", {views: object[], time: number}>} reading */
  takeReading(node, reading) {
    // The two loops that read nodes may overtake each other when the user chooses another.
    if (reading.endpoints.time < node.readAt && node.readAt <= Date.now()) return;
    for (const [kind, {views, time}] of Object.entries(reading)) {
      const known = node[kind];
      node[kind] = new Map(views.map(view => [view.name, known.get(view.name) ?? (kind === "links" ? new Link() : new Resource())]));
      views.forEach(view => node[kind].get(view.name).see(view, time));
    }
    node.readAt = reading.endpoints.time;
    node.problem = "";
    this.#changed();
  }

  takeFailure(node, message) {
    node.problem = message;
    this.#changed();
  }

  takeEvents(events) {
    events.forEach(event => this.logOf(event.node).take(event));
    this.#changed();
  }

  /** @param {NodeState["diff"]} diff */
  setDiff(node, diff) {
    node.diff = diff;
    this.#changed();
  }

  /** @param {Mark} found */
  takeMark(mark, found) {
    Object.assign(mark, found);
    this.#changed();
  }

  #changed() {
    this.#listeners.forEach(listener => listener());
  }
}
