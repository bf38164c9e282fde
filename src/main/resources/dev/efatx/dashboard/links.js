import {List, byId, exclusively, fromTemplate, show, tell} from "./dom.js";
import * as format from "./format.js";
import {byName} from "./model.js";

function row() {
  const slots = fromTemplate("counter");
  function update({name, port, group, perSecond, fell, delta, marked, guilty}) {
    slots.root.dataset.tone = guilty ? "bad" : perSecond === 0 && !delta ? "quiet" : "";
    show(slots.name, port == null ? name : `${name} (port ${port})`);
    slots.name.title = group;
    show(slots.rate, fell ? "fell" : format.rate(perSecond));
    tell(slots.delta, marked ? `${delta > 0 ? "+" : ""}${format.count(delta)}` : "");
  }
  return {root: slots.root, update};
}

function card() {
  const slots = fromTemplate("link");
  const rows = new List(slots.rows, row);
  function update({link, counters, markedAt}) {
    const {name, kind, driver, state, health, findings} = link.view;
    const marked = Boolean(markedAt && link.mark?.counters);
    const guilty = new Set(findings.map(finding => finding.name));
    const problem = link.mark?.problem && `No diff: ${link.mark.problem}`;
    slots.root.setAttribute("aria-label", `Link ${name}`);
    show(slots.name, name);
    show(slots.health, health, format.tone(health));
    show(slots.detail, format.joined(kind, driver, state !== "unknown" && state, link.counters().length === 0 && "idle"));
    tell(slots.findings, [...findings.map(format.finding), problem].filter(Boolean).join("\n"), format.tone(health));
    slots.findings.className = health === "degraded" ? "notice" : "detail";
    slots.table.hidden = counters.length === 0;
    tell(slots.since, marked ? `Since ${format.clock(markedAt)}` : "");
    rows.update(counters.map(counter => ({...counter, marked, guilty: guilty.has(counter.name)})));
  }
  return {root: slots.root, update};
}

/** The section of links. redraw draws the page again. */
export function linksSection(redraw) {
  const section = byId("links");
  const list = new List(section.list, card);
  let node;

  section.filter.oninput = redraw;
  section.mark.onclick = () => exclusively(section.mark, async () => {
    if (node.markedAt) node.clearMark();
    else await node.setMark();
    redraw();
  });

  return shown => {
    node = shown;
    const pattern = section.filter.value.trim().toLowerCase();
    const matches = ({name}) => name.toLowerCase().includes(pattern);
    const used = new Set([...node.endpoints.values()].map(endpoint => endpoint.view.link));
    const rank = ({view}) => (view.kind === "rdma" ? 0 : used.has(view.name) ? 1 : view.state === "disabled" ? 3 : 2);
    const links = byName(node.links)
      .sort((a, b) => rank(a) - rank(b))
      .map(link => ({
        key: link,
        link,
        counters: link.counters().filter(counter => matches(link.view) || matches(counter)),
        markedAt: node.markedAt,
      }))
      .filter(({link, counters}) => matches(link.view) || counters.length > 0);
    list.update(links);
    section.empty.hidden = node.links.size > 0;
    section.unmatched.hidden = node.links.size === 0 || links.length > 0;
    show(section.mark, node.markedAt ? "End the diff" : "Diff from now");
    section.mark.classList.toggle("primary", Boolean(node.markedAt));
    node.links.forEach(link => link.updateMark().then(changed => changed && redraw()));
  };
}
