// The section of recent events.
import {diagnosisIn} from "./diagnosis.js";
import {List, byId, fromTemplate, show, showIf, tell} from "./dom.js";
import * as format from "./format.js";

function line({key: entry}) {
  const slots = fromTemplate("event");
  const showDiagnosis = diagnosisIn(slots.diagnosis);
  show(slots.subject, entry.subject);
  function update({old}) {
    show(slots.time, format.clock(entry.time));
    show(slots.text, entry.text, old ? "quiet" : entry.tone);
    tell(slots.note, format.joined(entry.times > 1 && `${format.count(entry.times)} times`, old && "before the restart"));
    showDiagnosis(entry.fault);
    showIf(slots.why, !slots.diagnosis.hidden);
  }
  return {root: slots.root, update};
}

/** @param {import("./cards.js").Page} page */
export function eventsSection({store}) {
  const section = byId("events");
  const list = new List(section.list, line);
  return node => {
    const {entries, startedAt} = store.logOf(node.name);
    showIf(section.empty, entries.length === 0);
    list.update(entries.filter(({subject, text}) => store.matches(subject, text)).map(entry => ({key: entry, old: entry.time < startedAt})));
  };
}
