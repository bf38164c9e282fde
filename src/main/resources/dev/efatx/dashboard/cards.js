// What the cards of endpoints and receivers share: their order, the filter, health with its cause, and commands.
import {pathOf, request} from "./api.js";
import {Chart} from "./chart.js";
import {confirm} from "./confirm.js";
import {diagnosisIn} from "./diagnosis.js";
import {List, byId, exclusively, fromTemplate, show, showIf, tell, tint} from "./dom.js";
import * as format from "./format.js";
import {monitorsIn} from "./monitors.js";
import {isTrouble, troubleFirst} from "./store.js";

/**
 * @typedef {object} Page What a view may use.
 * @property {import("./store.js").Store} store
 * @property {() => Promise<void>} refresh
 * @property {(form: import("./editor.js").Form, name?: string) => void} edit opens the editor; without a name, to create
 */

/**
 * @typedef {object} Card What a kind of card builds on.
 * @property {import("./dom.js").Slots} slots of its own template
 * @property {string} name
 * @property {(method: string, suffix: string, body?: object) => Promise<void>} command shows its own refusal
 * @property {(label: string, onPress: () => void) => HTMLButtonElement} button adds one before Edit and Delete
 */

/**
 * @typedef {object} Kind
 * @property {"endpoints" | "receivers"} kind
 * @property {string} noun such as "Endpoint"
 * @property {import("./editor.js").Form} form
 * @property {import("./chart.js").ChartSpec[]} charts
 * @property {string} consequence of deleting one
 * @property {(view: object) => string} summary the line beside its name
 * @property {(view: object) => string[]} keywords what else the filter finds it by
 * @property {(card: Card) => (resource: import("./resource.js").Resource, own: boolean) => void} details
 */

/** @param {Page} page @param {Kind} kind */
function card(page, kind, resource, section) {
  const {name} = resource.view;
  const path = pathOf(kind.kind, name);
  const frame = fromTemplate("card");
  const slots = fromTemplate(kind.noun.toLowerCase());
  const monitors = monitorsIn(frame.monitors, path);
  const charts = kind.charts.map(spec => new Chart(frame.charts, spec));
  const showDiagnosis = diagnosisIn(frame.diagnosis);
  frame.root.append(slots.root);
  frame.root.setAttribute("aria-label", `${kind.noun} ${name}`);
  frame.root.dataset.subject = `${kind.kind}/${name}`;
  show(frame.name, name);

  const command = (method, suffix, body) =>
    exclusively(frame.actions, async () => {
      tell(frame.refusal, "");
      await request(method, path + suffix, {body});
      await page.refresh();
    }).catch(error => tell(frame.refusal, error.message, "bad"));

  function button(label, onPress) {
    const element = Object.assign(document.createElement("button"), {textContent: label, onclick: onPress});
    element.dataset.slot = label.toLowerCase();
    frame.edit.before(element);
    return element;
  }

  const showDetails = kind.details({slots, name, command, button});
  frame.edit.onclick = () => page.edit(kind.form, name);
  frame.delete.onclick = async () => {
    if (!(await confirm(`Delete ${name}?`, kind.consequence, "Delete"))) return;
    await command("DELETE", "");
    if (frame.refusal.hidden) section.create.focus({preventScroll: true});
  };

  function update({node, matches}) {
    const {health, healthReason, lastError} = resource.view;
    showIf(frame.root, matches);
    tint(frame.root, format.tone(health));
    show(frame.health, health, format.tone(health));
    show(frame.summary, kind.summary(resource.view));
    showIf(frame.actions, node.member.self);
    tell(frame.cause, healthReason ?? "", format.tone(health));
    tell(frame.lastError, lastError ? `Last error, at ${format.clock(lastError.time)}: ${format.fault(lastError)}` : "");
    showDiagnosis(isTrouble(health) ? lastError : null);
    monitors.update(node, resource);
    charts.forEach(chart => chart.update(resource.samples));
    showDetails(resource, node.member.self);
  }

  return {root: frame.root, update, destroy: () => [monitors, ...charts].forEach(part => part.destroy())};
}

/**
 * @param {Page} page
 * @param {Kind} kind
 * @returns {(node: import("./store.js").NodeState) => void} draws the section
 */
export function cardsSection(page, kind) {
  const section = byId(kind.kind);
  const list = new List(section.list, ({key}) => card(page, kind, key, section));
  section.create.onclick = () => page.edit(kind.form);
  return node => {
    // A card that the filter leaves out is hidden and kept, so that typing builds nothing.
    const items = troubleFirst(node[kind.kind]).map(resource => {
      const {view} = resource;
      return {key: resource, node, matches: page.store.matches(view.name, view.health, view.healthReason, ...kind.keywords(view))};
    });
    const matching = items.filter(item => item.matches).length;
    show(section.count, matching < items.length ? `${matching} of ${items.length}` : String(items.length));
    showIf(section.create, node.member.self);
    showIf(section.empty, items.length === 0);
    list.update(items);
  };
}
