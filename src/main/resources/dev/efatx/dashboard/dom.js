// Names and error texts come from other people, so they reach the page only through textContent.

/** @typedef {{root: HTMLElement} & Record<string, HTMLElement>} Slots */
/** @typedef {"" | "good" | "warn" | "bad" | "quiet"} Tone */

/** @returns {Slots} the elements below root that have a data-slot, by its value */
function slotsOf(root) {
  const slots = {root};
  for (const element of root.querySelectorAll("[data-slot]")) slots[element.dataset.slot] = element;
  return slots;
}

export const byId = id => slotsOf(document.getElementById(id));

export const fromTemplate = name =>
  slotsOf(document.getElementById(`${name}-template`).content.firstElementChild.cloneNode(true));

/** @param {Tone} tone */
export function tint(element, tone) {
  if ((element.dataset.tone ?? "") !== tone) element.dataset.tone = tone;
}

/** Leaves unchanged text alone, which keeps a selection in it and spares screen readers a repeat. */
export function show(element, text, tone = "") {
  if (element.textContent !== text) element.textContent = text;
  tint(element, tone);
}

export function showIf(element, wanted) {
  element.toggleAttribute("hidden", !wanted);
}

/** Like show, for an element that is hidden while it has nothing to say. */
export function tell(element, text, tone = "") {
  show(element, text, tone);
  showIf(element, text);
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

/** A double-click, or a key that is held, presses once: by the second press the button may mean the opposite. */
export function ignoreRepeatedPresses() {
  const ignoreIf = isRepeat => event => {
    if (!isRepeat(event) || !event.target.closest("button")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", ignoreIf(event => event.detail > 1), true);
  addEventListener("keydown", ignoreIf(event => event.repeat && event.key === "Enter"), true);
}

const watchers = new WeakMap();
const screen = new IntersectionObserver(entries => entries.forEach(entry => watchers.get(entry.target)?.(entry.isIntersecting)));

/**
 * @param {(onScreen: boolean) => void} onChange
 * @returns {() => void} what ends the watch
 */
export function watchOnScreen(element, onChange) {
  watchers.set(element, onChange);
  screen.observe(element);
  return () => {
    screen.unobserve(element);
    watchers.delete(element);
    onChange(false);
  };
}

/** @typedef {{root: HTMLElement, update: (item: any) => void, destroy?: () => void}} View */

/** Keeps one view for each item in a container. Views are updated in place, and focus follows one that moves. */
export class List {
  #views = new Map();
  #container;
  #makeView;

  /** @param {(item: any) => View} makeView */
  constructor(container, makeView) {
    this.#container = container;
    this.#makeView = makeView;
  }

  /** Items are told apart by their key, if they have one, and else by identity. */
  update(items) {
    const focused = document.activeElement;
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
    if (focused !== document.activeElement) focused?.focus({preventScroll: true});
  }

  destroy() {
    this.update([]);
  }
}
