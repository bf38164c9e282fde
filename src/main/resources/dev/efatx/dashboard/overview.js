// The parts of the page that sum up: the nodes, the totals, and the recent events.
import {List, byId, fromTemplate, show} from "./dom.js";
import * as format from "./format.js";

export function nodesBar() {
  let current;
  const list = new List(document.getElementById("nodes"), node => {
    const slots = fromTemplate("node");
    slots.root.href = `#${encodeURIComponent(node.name)}`;
    function update() {
      const trouble = !node.present ? "gone" : node.problem ? "no answer" : node.troubled ? "trouble" : "";
      slots.root.dataset.tone = trouble ? "bad" : node.loaded ? "good" : "";
      slots.root.setAttribute("aria-current", node === current);
      show(slots.name, node.name);
      show(slots.note, format.joined(node.member.self && "this node", trouble));
    }
    return {root: slots.root, update};
  });
  return (nodes, shown) => {
    current = shown;
    list.update(nodes.filter(node => node.member).sort((a, b) => a.name.localeCompare(b.name, "en", {numeric: true})));
  };
}

export function summary() {
  const slots = byId("summary");
  const total = resources => format.bits([...resources.values()].reduce((sum, {latest}) => sum + (latest.bits ?? 0), 0));
  return node => {
    const endpoints = [...node.endpoints.values()];
    const connected = endpoints.filter(endpoint => endpoint.view.state === "connected");
    show(slots.sending, total(node.endpoints));
    show(slots.receiving, total(node.receivers));
    show(slots.connected, `${connected.length} of ${endpoints.length}`, endpoints.some(endpoint => endpoint.failing) ? "bad" : "");
    show(slots.degraded, `${node.degraded} of ${node.links.size}`, node.degraded > 0 ? "bad" : "");
  };
}

export function activitySection() {
  const section = byId("activity");
  const list = new List(section.list, ({time, subject, text, tone, times}) => {
    const slots = fromTemplate("event");
    slots.root.dataset.tone = tone;
    show(slots.subject, subject);
    show(slots.text, text);
    show(slots.repeats, times > 1 ? `${format.count(times)} times` : "");
    return {root: slots.root, update: () => show(slots.time, format.clock(time))};
  });
  return node => {
    section.empty.hidden = node.events.length > 0;
    section.list.hidden = node.events.length === 0;
    list.update(node.events);
  };
}
