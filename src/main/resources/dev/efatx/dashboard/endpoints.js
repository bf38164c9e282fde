import {request} from "./api.js";
import {Chart} from "./chart.js";
import {List, byId, exclusively, fromTemplate, show, tell} from "./dom.js";
import * as format from "./format.js";
import {byName} from "./model.js";

const SOURCES = {
  none: {},
  counter: {source: {pattern: "counter", payloadSize: "1MiB", rate: "30"}},
  bars: {
    streams: {1: {video: {width: 1920, height: 1080, sampling: "YCbCr-4:2:2", depth: 10, rate: "30"}}},
    source: {pattern: "bars"},
  },
};

const pathOf = name => `v1/endpoints/${encodeURIComponent(name)}`;

function confirmDeletion(name) {
  const dialog = byId("confirm");
  show(dialog.name, name);
  dialog.root.returnValue = "";
  dialog.root.showModal();
  return new Promise(resolve => (dialog.root.onclose = () => resolve(dialog.root.returnValue === "delete")));
}

function moreFields(text) {
  try {
    const fields = JSON.parse(text.trim() || "{}");
    if (fields?.constructor === Object) return fields;
  } catch {
    // The advice below is more use than the parser's.
  }
  throw new Error('More settings must be a JSON object, such as {"live": true}.');
}

/** The section of endpoints. onChange refreshes the page after a command. */
export function endpointsSection(onChange) {
  const section = byId("endpoints");
  const dialog = byId("create");
  const form = dialog.root.querySelector("form");
  const list = new List(section.list, card);
  let node;

  section.create.onclick = () => {
    form.reset();
    tell(dialog.error, "");
    dialog.root.showModal();
  };
  dialog.cancel.onclick = () => dialog.root.close();
  form.onsubmit = event => {
    event.preventDefault();
    exclusively(form, create).catch(error => tell(dialog.error, error.message, "bad"));
  };

  async function create() {
    const {endpoint, remote, provider, source, more} = Object.fromEntries(new FormData(form));
    const name = endpoint.trim();
    // A PUT would replace it without a word.
    if (node.endpoints.has(name)) throw new Error(`There is already an endpoint named ${name}.`);
    await request("PUT", pathOf(name), {remote: remote.trim(), provider, ...SOURCES[source], ...moreFields(more)});
    dialog.root.close();
    await onChange();
  }

  function card(endpoint) {
    const slots = fromTemplate("endpoint");
    const {name} = endpoint.view;
    const throughput = new Chart(slots.throughputChart, ["bits"], format.bits, showReadings);
    const latency = new Chart(slots.latencyChart, ["p50", "p99"], format.micros, showReadings);
    slots.root.setAttribute("aria-label", `Endpoint ${name}`);

    function showReadings() {
      show(slots.throughput, format.bits(throughput.picked.bits));
      show(slots.p50, format.micros(latency.picked.p50));
      show(slots.p99, format.micros(latency.picked.p99));
    }

    const command = (method, suffix) =>
      exclusively(slots.actions, async () => {
        tell(slots.refusal, "");
        await request(method, pathOf(name) + suffix);
        await onChange();
      }).catch(error => tell(slots.refusal, error.message, "bad"));

    // By its label, which is what the user saw, and not by a state that may be newer.
    slots.toggle.onclick = () => command("POST", `/${slots.toggle.textContent.toLowerCase()}`);
    slots.reset.onclick = () => command("POST", "/reset");
    slots.delete.onclick = async () => {
      if (!(await confirmDeletion(name))) return;
      section.create.focus();
      await command("DELETE", "");
    };

    function update() {
      const {spec, state, stateSince, provider, link, peer, queueLevel, queuedBytes, lastError, stats} = endpoint.view;
      const failures = format.failures(stats);
      show(slots.name, name);
      show(slots.state, state, format.tone(state));
      show(slots.route, format.joined(`to ${spec.remote}`, provider && `${provider}${link ? ` on ${link}` : ""}`,
        peer === "cdi" && "CDI SDK peer", `since ${format.clock(stateSince)}`));
      slots.actions.hidden = !node.member?.self;
      show(slots.toggle, state === "stopped" ? "Start" : "Stop");
      slots.reset.hidden = state === "stopped";
      show(slots.doneLabel, stats.sent === 0 ? "Delivered" : stats.delivered === 0 ? "Sent" : "Delivered or sent");
      show(slots.done, format.count(stats.delivered + stats.sent));
      show(slots.rate, format.rate(endpoint.latest.payloads));
      show(slots.pending, format.count(stats.pending));
      show(slots.failed, failures.text, failures.tone);
      slots.failed.title = failures.causes;
      show(slots.late, format.count(stats.late), stats.late > 0 ? "warn" : "");
      show(slots.resets, format.count(stats.resets));
      show(slots.queueLevel, queueLevel);
      show(slots.queued, `${format.bytes(queuedBytes)} of ${format.bytes(spec.queueSize)}`);
      slots.queue.value = queuedBytes / spec.queueSize;
      slots.queue.dataset.tone = queueLevel === "full" ? "warn" : "";
      tell(slots.lastError, format.lastError(lastError), endpoint.failing ? "bad" : "");
      throughput.update(endpoint.samples);
      latency.update(endpoint.samples);
      showReadings();
    }

    return {root: slots.root, update, destroy: () => [throughput, latency].forEach(chart => chart.destroy())};
  }

  return shown => {
    node = shown;
    section.create.hidden = !node.member?.self;
    section.empty.hidden = node.endpoints.size > 0;
    list.update(byName(node.endpoints));
  };
}
