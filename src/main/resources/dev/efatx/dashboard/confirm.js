import {byId, show} from "./dom.js";

const dialog = byId("confirm");

/** @returns {Promise<boolean>} whether the user went ahead */
export function confirm(question, consequence, verb) {
  show(dialog.question, question);
  show(dialog.consequence, consequence);
  show(dialog.yes, verb);
  dialog.root.returnValue = "";
  dialog.root.showModal();
  return new Promise(resolve => (dialog.root.onclose = () => resolve(dialog.root.returnValue === "yes")));
}
