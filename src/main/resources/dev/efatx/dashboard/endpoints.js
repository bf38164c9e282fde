// What an endpoint's card has of its own: its figures, its destinations, and Start, Stop and Reset.
import {cardsSection} from "./cards.js";
import {LATENCY, THROUGHPUT} from "./chart.js";
import {confirm} from "./confirm.js";
import {List, fromTemplate, show, showIf, tell} from "./dom.js";
import * as format from "./format.js";
import {destinationForm, endpointForm} from "./forms.js";

const doneLabel = ({delivered, sent}) => (sent === 0 ? "Delivered" : delivered === 0 ? "Sent" : "Delivered or sent");

/** @param {import("./cards.js").Page} page @param {import("./cards.js").Card} card */
function destinationRow(page, card, name) {
  const slots = fromTemplate("destination");
  slots.root.dataset.destination = name;
  show(slots.name, name);
  slots.change.setAttribute("aria-label", `Edit destination ${name}`);
  slots.remove.setAttribute("aria-label", `Remove destination ${name}`);
  slots.change.onclick = () => page.edit(destinationForm(card.name), name);
  slots.remove.onclick = async () => {
    if (!(await confirm(`Remove ${name} from ${card.name}?`, "Its stream ends. The other destinations lose nothing.", "Remove"))) return;
    card.slots.add.focus();
    await card.command("PATCH", "", {destinations: {[name]: null}});
  };

  function update({view: {remote, state, provider, link, peer, stats}, own, only}) {
    show(slots.status, state, format.tone(state));
    show(slots.route, format.joined(remote, provider && `${provider}${link ? ` on ${link}` : ""}`, peer === "cdi" && "CDI SDK peer"));
    show(slots.arrived, format.count(stats.delivered + stats.sent));
    show(slots.lost, format.failures(stats), stats.failed > 0 ? "bad" : "");
    show(slots.p99, format.micros(state === "connected" ? stats.latencyMicros?.p99 || null : null));
    showIf(slots.change, own);
    showIf(slots.remove, own && !only);
  }
  return {root: slots.root, update};
}

/** @param {import("./cards.js").Page} page @param {import("./cards.js").Card} card */
function details(page, card) {
  const {slots, command} = card;
  const destinations = new List(slots.destinations, ({key}) => destinationRow(page, card, key));
  // By its label, which is what the user saw, and not by a state that may be newer.
  const toggle = card.button("Stop", () => command("POST", `/${toggle.textContent.toLowerCase()}`));
  const reset = card.button("Reset", () => command("POST", "/reset"));
  toggle.dataset.slot = "toggle";
  slots.add.onclick = () => page.edit(destinationForm(card.name));

  return ({view, latest}, own) => {
    const {spec, state, queueLevel, queuedBytes, stats} = view;
    const rows = Object.entries(view.destinations);
    show(toggle, state === "stopped" ? "Start" : "Stop");
    // It keeps its place, so that Start comes to lie where Stop was.
    reset.disabled = state === "stopped";
    show(slots.doneLabel, doneLabel(stats));
    show(slots.done, format.count(stats.delivered + stats.sent));
    show(slots.rate, format.rate(latest.payloads));
    show(slots.pending, format.count(stats.pending));
    show(slots.failed, format.failures(stats), stats.failed > 0 ? "bad" : "");
    show(slots.late, format.count(stats.late), stats.late > 0 ? "warn" : "");
    show(slots.resets, format.count(stats.resets));
    showIf(slots.filled.parentElement, spec.fallback);
    tell(slots.filled, format.count(stats.filled), stats.filled > 0 ? "warn" : "");
    const full = queueLevel === "full";
    show(slots.queue, `${full ? "full, " : ""}${format.bytes(queuedBytes)} of ${format.bytes(spec.queueSize)}`, full ? "warn" : "");
    showIf(slots.add, own);
    destinations.update(rows.map(([key, destination]) => ({key, view: destination, own, only: rows.length === 1})));
  };
}

function summary({spec, state, stateSince, destinations}) {
  const {pattern, file, receiver} = spec.source ?? {};
  return format.joined(
    `${state} since ${format.clock(stateSince)}`,
    spec.live && "live",
    Object.keys(destinations).length > 1 && `requires ${spec.require}`,
    receiver ? `relays ${receiver}` : (pattern ?? file) && `source: ${pattern ?? file}`);
}

/** @param {import("./cards.js").Page} page */
export const endpointsSection = page => cardsSection(page, {
  kind: "endpoints",
  noun: "Endpoint",
  form: endpointForm(page.store),
  charts: [THROUGHPUT, LATENCY],
  consequence: "Its stream ends, and payloads that are still pending fail.",
  summary,
  keywords: view => Object.entries(view.destinations).flatMap(([name, {remote, link}]) => [name, remote, link]),
  details: card => details(page, card),
});
