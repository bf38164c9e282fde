// The top of the page: the nodes, the totals, the filter, and whether the figures can be trusted.
import {List, byId, fromTemplate, show, showIf, tell, tint} from "./dom.js";
import * as format from "./format.js";

/** Null until one of them has a reading. */
function total(resources) {
  const rates = [...resources.values()].map(({latest}) => latest.bits).filter(bits => bits !== undefined);
  return rates.length > 0 ? rates.reduce((sum, bits) => sum + bits) : null;
}

/**
 * @param {import("./store.js").Store} store
 * @returns {{word: "live" | "stale" | "connecting" | "lost" | "left", tone: import("./dom.js").Tone, message: string}}
 */
export function freshness({shown: node, problem}) {
  const age = node?.readAt ? ` The figures are ${format.age(node.age)} old.` : "";
  const why = problem || node?.problem;
  if (node?.member.gone === "lost") return {word: "lost", tone: "bad", message: `Node ${node.name} is lost: it has gone without a goodbye.${age}`};
  if (node?.member.gone) return {word: "left", tone: "warn", message: `Node ${node.name} has left the cluster.${age}`};
  if (node?.stale) return {word: "stale", tone: "bad", message: `${(why || "The service does not answer").replace(/\.?$/, ".")}${age}`};
  if (!node?.readAt) return {word: "connecting", tone: why ? "bad" : "", message: why ?? ""};
  return {word: "live", tone: "good", message: ""};
}

function nodeLink({key: name}) {
  const slots = fromTemplate("node");
  slots.root.href = `#${encodeURIComponent(name)}`;
  show(slots.name, name);
  function update({node, current, known, troubles}) {
    const {self, gone} = node.member;
    const ofTheNode = troubles.find(trouble => !trouble.subject);
    const note = gone ?? ofTheNode?.word ?? (troubles.length > 0 && `${troubles.length} in trouble`);
    const failing = troubles.some(trouble => trouble.health === "failing");
    tint(slots.root, failing ? "bad" : troubles.length > 0 ? "warn" : known && node.readAt && !gone ? "good" : "");
    slots.root.setAttribute("aria-current", current);
    show(slots.note, format.joined(self && "this node", note));
  }
  return {root: slots.root, update};
}

function connectFilter(input, store) {
  input.oninput = () => store.setFilter(input.value);
  addEventListener("keydown", event => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.closest("input, textarea, dialog")) return;
    event.preventDefault();
    input.focus();
    input.select();
  });
}

/**
 * @param {import("./store.js").Store} store
 * @returns {(troubles: import("./troubles.js").Trouble[]) => void}
 */
export function header(store) {
  const slots = byId("top");
  const nodes = new List(slots.nodes, nodeLink);
  connectFilter(slots.filter, store);

  return troubles => {
    const {shown} = store;
    const {word, tone, message} = freshness(store);
    const known = word === "live";
    show(slots.connection, word, tone);
    tell(slots.problem, message, tone);
    if (slots.filter.value !== store.filter) slots.filter.value = store.filter;
    if (!shown) return;
    show(slots.sending, format.bits(known ? total(shown.endpoints) : null));
    show(slots.receiving, format.bits(known ? total(shown.receivers) : null));
    nodes.update(store.nodes.map(node => ({
      key: node.name,
      node,
      current: node === shown,
      known: node === shown ? known : !store.problem,
      troubles: troubles.filter(trouble => trouble.node === node.name),
    })));
    const {self, gone, url} = shown.member;
    // Whoever reaches the cluster's ports can claim any URL, such as a script.
    const safe = /^https?:\/\//.test(url);
    showIf(slots.elsewhere, !self && !gone);
    showIf(slots.url, safe);
    slots.url.href = safe ? url : "";
  };
}
