// What an error says of its cause: who is to blame, and the link's diff over the seconds before.
import {List, fromTemplate, show, showIf, tell} from "./dom.js";
import * as format from "./format.js";

function counter() {
  const root = document.createElement("li");
  return {root, update: item => show(root, `${format.counterName(item)} ${format.change(item.delta)}`, item.guilty ? "bad" : "")};
}

/** @returns {(fault: ?object) => void} shows an error's diagnosis in the container, which is hidden if it has none */
export function diagnosisIn(container) {
  let slots;
  let counters;
  return fault => {
    showIf(container, fault?.diagnosis || fault?.linkDiff);
    if (container.hidden) return;
    if (!slots) {
      slots = fromTemplate("diagnosis");
      counters = new List(slots.counters, counter);
      container.append(slots.root);
    }
    const diff = fault.linkDiff;
    const findings = diff?.findings ?? [];
    const guilty = new Set(findings.map(finding => finding.name));
    const still = diff?.counters.length === 0 ? ", and no counter moved" : "";
    tell(slots.verdict, fault.diagnosis ?? "");
    tell(slots.link, diff ? `Link ${diff.link} in the ${format.rate(diff.seconds)} s before: ${diff.health}${still}` : "");
    tell(slots.findings, findings.map(format.finding).join("\n"));
    counters.update((diff?.counters ?? [])
      .map(item => ({...item, key: `${item.group} ${format.counterName(item)}`, guilty: guilty.has(item.name)}))
      .sort((a, b) => b.guilty - a.guilty));
  };
}
