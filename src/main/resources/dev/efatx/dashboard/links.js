// The section of links: each one's verdict, and the counters that move.
import {List, byId, exclusively, fromTemplate, show, showIf, tell, tint} from "./dom.js";
import * as format from "./format.js";
import {keepDiffs} from "./snapshots.js";
import {rank, troubleFirst} from "./store.js";

function row() {
  const slots = fromTemplate("counter");
  function update(counter) {
    const {group, perSecond, fell, delta, marked, guilty} = counter;
    tint(slots.root, guilty ? "bad" : perSecond === 0 && !delta ? "quiet" : "");
    show(slots.name, format.counterName(counter));
    slots.name.title = group;
    show(slots.rate, fell ? "fell" : format.rate(perSecond));
    tell(slots.delta, marked ? format.change(delta) : "");
  }
  return {root: slots.root, update};
}

function card({view: {name}}) {
  const slots = fromTemplate("link");
  const rows = new List(slots.rows, row);
  slots.root.setAttribute("aria-label", `Link ${name}`);
  slots.root.dataset.subject = `links/${name}`;
  show(slots.name, name);
  function update({view: {kind, driver, state, health, findings}, counters, mark, since}) {
    const marked = Boolean(mark?.counters);
    const guilty = new Set(findings.map(finding => finding.name));
    const notes = [...findings.map(format.finding), mark?.problem && `No diff: ${mark.problem}`];
    tint(slots.root, format.tone(health));
    show(slots.health, health, format.tone(health));
    show(slots.summary, format.joined(kind, driver, state !== "unknown" && state, counters.length === 0 && "idle"));
    tell(slots.findings, notes.filter(Boolean).join("\n"), health === "degraded" ? "warn" : "");
    showIf(slots.table, counters.length > 0);
    tell(slots.since, marked ? `Since ${format.clock(since)}` : "");
    rows.update(counters.map(counter => ({...counter, marked, guilty: guilty.has(counter.name)})));
  }
  return {root: slots.root, update};
}

/** @param {import("./cards.js").Page} page */
export function linksSection({store}) {
  const section = byId("links");
  const list = new List(section.list, card);
  const toggleDiff = keepDiffs(store);
  section.mark.onclick = () => exclusively(section.mark, () => toggleDiff(store.shown));

  return node => {
    const used = new Set([...node.endpoints.values()].flatMap(({view}) => Object.values(view.destinations).map(({link}) => link)));
    const interest = ({kind, name, state}) => (kind === "rdma" ? 0 : used.has(name) ? 1 : state === "disabled" ? 3 : 2);
    const items = troubleFirst(node.links)
      .sort(({view: a}, {view: b}) => rank(a.health) - rank(b.health) || interest(a) - interest(b))
      .map(link => {
        const {view} = link;
        const mark = node.diff?.marks.get(view.name);
        const counters = link.counters(mark?.counters).filter(counter => store.matches(view.name, view.health, counter.name));
        return {key: link, view, counters, mark, since: node.diff?.since};
      })
      .filter(({view, counters}) => counters.length > 0 || store.matches(view.name, view.health));
    list.update(items);
    show(section.count, items.length < node.links.size ? `${items.length} of ${node.links.size}` : String(items.length));
    showIf(section.empty, node.links.size === 0);
    show(section.mark, node.diff ? "End the diff" : "Diff from now");
    section.mark.classList.toggle("primary", Boolean(node.diff));
  };
}
