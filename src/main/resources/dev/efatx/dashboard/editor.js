// The one dialog that creates and edits endpoints, destinations and receivers.
import {byId, exclusively, fromTemplate, show, showIf, tell} from "./dom.js";
import {apply, combine, isObject} from "./merge.js";

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string} label
 * @property {string} value at the start
 * @property {(value: string) => object} patch what a value means, as a merge patch
 * @property {[value: string, label: string][]} [options] makes it a choice
 * @property {string} [hint]
 * @property {string} [placeholder]
 * @property {boolean} [required]
 */

/**
 * @typedef {object} Form
 * @property {{create: string, edit: (name: string) => string}} titles
 * @property {string} example of more settings
 * @property {(spec: ?object) => Field[]} fields for those settings, or with null for a new one
 * @property {(name: string) => Promise<object>} load
 * @property {(name: string, spec: object) => Promise} create fails with the code `exists` for a name that is taken
 * @property {(name: string, patch: object) => Promise} change on air
 * @property {(name: string, patch: object) => Promise} [replace] for what cannot change on air
 */

function moreSettings(text) {
  try {
    const fields = JSON.parse(text.trim() || "{}");
    if (isObject(fields)) return fields;
  } catch {
    // The advice below is more use than the parser's.
  }
  throw new Error('More settings must be a JSON object, such as {"peerTimeout": "5s"}.');
}

/**
 * @param {Field} field
 * @returns {{root: HTMLElement, patch: () => object}} whose patch is empty while it is untouched, so that an edit never
 *     undoes what somebody else has changed meanwhile
 */
function control({name, label, value, patch, options, hint = "", placeholder = "", required = false}) {
  const slots = fromTemplate(options ? "choice" : "text");
  const {input} = slots;
  show(slots.label, label);
  tell(slots.hint, hint);
  if (options) input.append(...options.map(([key, text]) => new Option(text, key, false, key === value)));
  else Object.assign(input, {value, placeholder});
  Object.assign(input, {name, required});
  const initial = input.value;
  return {root: slots.root, patch: () => (input.value === initial ? {} : patch(input.value.trim()))};
}

/**
 * @param {() => Promise<void>} refresh
 * @returns {(form: Form, name?: string) => Promise<void>} opens the dialog; without a name, to create
 */
export function editor(refresh) {
  const dialog = byId("editor");
  // Counts the uses of the dialog, so that a slow answer to one does not land in the next.
  let uses = 0;
  dialog.cancel.onclick = () => dialog.root.close();

  function complain(message, offer) {
    tell(dialog.error, message, "bad");
    tell(dialog.offer, offer?.label ?? "");
    dialog.offer.onclick = offer?.take;
  }

  /** Runs a request, and closes the dialog or says why not. */
  function attempt(action, onRefusal = error => complain(error.message)) {
    const use = uses;
    exclusively(dialog.form, async () => {
      complain("");
      await action();
      if (use === uses) dialog.root.close();
      refresh();
    }).catch(error => use === uses && onRefusal(error));
  }

  function create(form, patch) {
    const name = dialog.name.value.trim();
    attempt(() => form.create(name, apply({}, patch())), error => {
      if (error.code !== "exists") return complain(error.message);
      complain(`The name ${name} is taken. Nothing was changed.`, {label: `Edit ${name} instead`, take: () => open(form, name)});
    });
  }

  function change(form, name, patch) {
    attempt(() => form.change(name, patch()), error => {
      const replace = {label: "Replace it, and break its stream", take: () => attempt(() => form.replace(name, patch()))};
      complain(error.message, error.code === "needs-replace" && form.replace ? replace : null);
    });
  }

  function fill(form, name, spec) {
    const controls = form.fields(spec).map(control);
    const patch = () => [...controls.map(each => each.patch()), moreSettings(dialog.more.value)].reduce(combine, {});
    dialog.fields.replaceChildren(...controls.map(each => each.root));
    dialog.more.placeholder = form.example;
    tell(dialog.present, spec ? JSON.stringify(spec, null, 2) : "");
    dialog.form.onsubmit = event => {
      event.preventDefault();
      if (spec) change(form, name, patch);
      else create(form, patch);
    };
  }

  async function open(form, name) {
    const use = ++uses;
    const {spec = null, problem = ""} = name ? await form.load(name).then(found => ({spec: found}), error => ({problem: error.message})) : {};
    if (use !== uses) return;
    dialog.form.reset();
    dialog.details.open = false;
    show(dialog.title, name ? form.titles.edit(name) : form.titles.create);
    show(dialog.submit, name ? "Change on air" : "Create");
    dialog.name.disabled = Boolean(name);
    showIf(dialog.name.parentElement, !name);
    [dialog.fields, dialog.details, dialog.submit].forEach(part => showIf(part, !problem));
    complain(problem);
    fill(form, name, spec);
    if (!dialog.root.open) dialog.root.showModal();
    (problem ? dialog.cancel : dialog.form.querySelector("input:enabled, select")).focus();
  }

  return open;
}
