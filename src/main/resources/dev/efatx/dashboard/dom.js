// Names and error texts come from other people, so they reach the page only through textContent.

/** The elements below root that have a data-slot, by its value. */
export function slotsOf(root) {
  const slots = {root};
  for (const element of root.querySelectorAll("[data-slot]")) slots[element.dataset.slot] = element;
  return slots;
}

export const byId = id => slotsOf(document.getElementById(id));

export const fromTemplate = name =>
  slotsOf(document.getElementById(`${name}-template`).content.firstElementChild.cloneNode(true));

/** Leaves unchanged text alone, which keeps a selection in it and spares screen readers a repeat. */
export function show(element, text, tone = "") {
  if (element.textContent !== text) element.textContent = text;
  element.dataset.tone = tone;
}

/** The same, for an element that is hidden while it has nothing to say. */
export function tell(element, text, tone = "") {
  show(element, text, tone);
  element.hidden = !text;
}

/** Runs an action unless the element's last one is still running. Disabling it would lose the keyboard's focus. */
export async function exclusively(element, action) {
  if (element.getAttribute("aria-busy") === "true") return;
  element.setAttribute("aria-busy", "true");
  try {
    await action();
  } finally {
    element.removeAttribute("aria-busy");
  }
}

/** Keeps one view for each item in a container. A view is {root, update, destroy?}; it stays put, and so does focus. */
export class List {
  #views = new Map();
  #container;
  #makeView;

  constructor(container, makeView) {
    this.#container = container;
    this.#makeView = makeView;
  }

  /** Items are told apart by their key, if they have one, and else by identity. */
  update(items) {
    const wanted = new Map(items.map(item => [item.key ?? item, item]));
    for (const [key, view] of this.#views) {
      if (wanted.has(key)) continue;
      view.destroy?.();
      view.root.remove();
      this.#views.delete(key);
    }
    let next = this.#container.firstElementChild;
    for (const [key, item] of wanted) {
      if (!this.#views.has(key)) this.#views.set(key, this.#makeView(item));
      const view = this.#views.get(key);
      if (view.root === next) next = next.nextElementSibling;
      else this.#container.insertBefore(view.root, next);
      view.update(item);
    }
  }
}
