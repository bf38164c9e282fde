import {List, byId, fromTemplate, show, tell} from "./dom.js";
import * as format from "./format.js";
import {byName} from "./model.js";

function card(receiver) {
  const slots = fromTemplate("receiver");
  function update() {
    const {name, listen, transmitters, lastError, stats} = receiver.view;
    const connected = transmitters.some(transmitter => transmitter.state === "connected");
    const failures = format.failures(stats);
    slots.root.setAttribute("aria-label", `Receiver ${name}`);
    show(slots.name, name);
    show(slots.state, connected ? "connected" : "listening", connected ? "good" : "");
    show(slots.listen, `on ${listen}`);
    show(slots.throughput, format.bits(receiver.latest.bits));
    show(slots.payloads, format.count(stats.payloads));
    show(slots.failed, failures.text, failures.tone);
    slots.failed.title = failures.causes;
    show(slots.buffered, format.bytes(stats.bufferedBytes));
    const senders = transmitters.map(({address, provider, state}) => `${address} (${state === "connected" ? provider : state})`);
    tell(slots.transmitters, senders.length > 0 ? `From ${senders.join(", ")}` : "");
    tell(slots.lastError, format.lastError(lastError));
  }
  return {root: slots.root, update};
}

export function receiversSection() {
  const section = byId("receivers");
  const list = new List(section.list, card);
  return node => {
    section.empty.hidden = node.receivers.size > 0;
    list.update(byName(node.receivers));
  };
}
