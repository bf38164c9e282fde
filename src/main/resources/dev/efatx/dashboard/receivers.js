// What a receiver's card has of its own: its figures, and its streams with their gaps.
import {cardsSection} from "./cards.js";
import {THROUGHPUT} from "./chart.js";
import {List, fromTemplate, show, showIf} from "./dom.js";
import * as format from "./format.js";
import {receiverForm} from "./forms.js";

function streamRow({key}) {
  const slots = fromTemplate("stream");
  slots.root.dataset.row = key;
  function update({stream}) {
    const {idle, rate, missing, gaps, delayMicros} = stream;
    show(slots.id, `${key} · ${format.streamKind(stream)?.replace("-", " ") ?? "other"}`);
    show(slots.status, idle ? "idle" : "coming", idle ? "warn" : "good");
    show(slots.perSecond, format.rate(idle ? 0 : rate));
    show(slots.missing, format.count(missing), missing > 0 ? "bad" : "");
    show(slots.gaps, format.count(gaps), gaps > 0 ? "bad" : "");
    show(slots.delay, format.micros(idle ? null : delayMicros));
  }
  return {root: slots.root, update};
}

/** @param {import("./cards.js").Card} card */
function details({slots}) {
  const streams = new List(slots.streams, streamRow);
  return ({view}) => {
    const {stats, transmitters} = view;
    const rows = Object.entries(view.streams).map(([key, stream]) => ({key, stream}));
    const senders = transmitters.map(({address, provider, state}) => `${address} (${state === "connected" ? provider : state})`);
    show(slots.payloads, format.count(stats.payloads));
    show(slots.failed, format.failures(stats), stats.failed > 0 ? "bad" : "");
    show(slots.buffered, format.bytes(stats.bufferedBytes));
    show(slots.transmitters, senders.slice(0, 3).join(", ") + (senders.length > 3 ? ` and ${senders.length - 3} more` : "") || "nobody");
    showIf(slots.table, rows.length > 0);
    streams.update(rows);
  };
}

/** @param {import("./cards.js").Page} page */
export const receiversSection = page => cardsSection(page, {
  kind: "receivers",
  noun: "Receiver",
  form: receiverForm,
  charts: [THROUGHPUT],
  consequence: "It says goodbye to its transmitters, and takes no more payloads.",
  summary: ({listen, spec}) => format.joined(`on ${listen}`, spec.file && `writes ${spec.file}`),
  keywords: ({listen, transmitters}) => [listen, ...transmitters.map(transmitter => transmitter.address)],
  details,
});
