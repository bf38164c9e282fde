// What is wrong now, on every node. It stays on screen, and no filter hides any of it.
import {List, byId, fromTemplate, show, showIf} from "./dom.js";
import * as format from "./format.js";
import {isTrouble, rank, troubleFirst} from "./store.js";

/** @typedef {{key: string, node: string, subject: string, health: string, word: string, cause: string}} Trouble */

/** What a node said before it fell silent is left out, since it may no longer be so. */
function troublesOf(node, problem) {
  const trouble = (subject, health, word, cause) => ({key: `${node.name} ${subject}`, node: node.name, subject, health, word, cause});
  if (node.member.gone === "lost") return [trouble("", "failing", "lost", "It has gone without a goodbye.")];
  if (node.member.gone) return [];
  if (problem) return [trouble("", "failing", "no answer", problem)];
  return ["endpoints", "receivers", "links"].flatMap(kind => troubleFirst(node[kind])
    .filter(({view}) => isTrouble(view.health))
    .map(({view: {name, health, healthReason, findings = []}}) =>
      trouble(`${kind}/${name}`, health, health, healthReason ?? findings.map(format.finding).join("; "))));
}

/**
 * @param {import("./store.js").Store} store
 * @returns {Trouble[]}
 */
export const allTroubles = store => store.nodes.flatMap(node => troublesOf(node, (node.member.self && store.problem) || node.problem));

/**
 * @param {import("./store.js").Store} store
 * @param {(node: string, subject: string) => void} reveal brings a card on screen
 * @returns {(troubles: Trouble[], known: boolean) => void} `known` is false while the figures cannot be trusted
 */
export function troublesSection(store, reveal) {
  const section = byId("troubles");
  const list = new List(section.list, ({node, subject}) => {
    const slots = fromTemplate("trouble");
    slots.subject.href = `#${encodeURIComponent(node)}`;
    slots.subject.onclick = event => {
      event.preventDefault();
      reveal(node, subject);
    };
    function update({health, word, cause}) {
      show(slots.word, word, format.tone(health));
      show(slots.subject, !subject ? `node ${node}` : node === store.shown.name ? subject : `${subject} on ${node}`);
      show(slots.cause, cause);
    }
    return {root: slots.root, update};
  });
  return (troubles, known) => {
    show(section.count, troubles.length > 0 ? String(troubles.length) : "");
    show(section.calm, known ? "Nothing is failing or degraded" : "Not known without a reading", known ? "good" : "");
    showIf(section.calm, troubles.length === 0);
    list.update(troubles.toSorted((a, b) => rank(a.health) - rank(b.health)));
  };
}
