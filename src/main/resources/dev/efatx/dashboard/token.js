// The service's token, which is kept until the tab closes, and the dialog that asks for it.
import {byId, tell} from "./dom.js";

const KEY = "efatx.token";

const dialog = byId("token");
let entered = null;

/** @returns {?string} */
export const token = () => sessionStorage.getItem(KEY);

/** @returns {Promise<void>} settled once there is a new token. All who ask meanwhile share one question. */
export function askForToken() {
  entered ??= new Promise(resolve => {
    dialog.form.reset();
    tell(dialog.error, token() ? "That token was refused." : "", "bad");
    // There is nothing to see without it, so Escape does not dismiss the question.
    dialog.root.onclose = () => entered && !dialog.root.open && dialog.root.showModal();
    dialog.form.onsubmit = event => {
      event.preventDefault();
      sessionStorage.setItem(KEY, dialog.form.elements.token.value.trim());
      entered = null;
      dialog.root.close();
      resolve();
    };
    dialog.root.showModal();
  });
  return entered;
}
