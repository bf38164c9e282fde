// Joins the parts: the poller feeds the store, and each change of the store is drawn.
import {ignoreRepeatedPresses, showIf} from "./dom.js";
import {editor} from "./editor.js";
import {endpointsSection} from "./endpoints.js";
import {eventsSection} from "./events.js";
import * as format from "./format.js";
import {freshness, header} from "./header.js";
import {linksSection} from "./links.js";
import {startPolling} from "./poller.js";
import {receiversSection} from "./receivers.js";
import {Store} from "./store.js";
import {allTroubles, troublesSection} from "./troubles.js";

const TICK_MILLIS = 250;

const store = new Store();
const refresh = startPolling(store);
/** @type {import("./cards.js").Page} */
const page = {store, refresh, edit: editor(refresh)};
const drawHeader = header(store);
const drawTroubles = troublesSection(store, reveal);
const sections = [endpointsSection, receiversSection, linksSection, eventsSection].map(section => section(page));
const content = document.getElementById("content");
let frame = 0;
let drawnFreshness = "";

function draw() {
  cancelAnimationFrame(frame);
  frame = 0;
  const node = store.shown;
  const {word, message} = freshness(store);
  const troubles = allTroubles(store);
  drawnFreshness = word + message;
  drawHeader(troubles);
  drawTroubles(troubles, word === "live");
  showIf(content, node?.readAt);
  content.classList.toggle("stale", word !== "live");
  if (node) sections.forEach(section => section(node));
}

/** A hidden tab gets no frames, so it draws nothing but its title. */
function onChange() {
  const {word} = freshness(store);
  const troubles = allTroubles(store).length;
  document.title = format.joined(word !== "live" && word, troubles > 0 && `${troubles} in trouble`, store.shown?.name, "efatx");
  frame ||= requestAnimationFrame(draw);
}

function reveal(node, subject) {
  location.hash = encodeURIComponent(node);
  store.choose(node);
  store.setFilter("");
  draw();
  const card = content.querySelector(`[data-subject="${CSS.escape(subject)}"]`);
  card?.scrollIntoView();
  card?.focus({preventScroll: true});
}

const chooseByUrl = () => store.choose(location.hash.slice(1));

ignoreRepeatedPresses();
store.subscribe(onChange);
chooseByUrl();
addEventListener("hashchange", () => {
  chooseByUrl();
  refresh();
});
// A browser slows the timers of a hidden tab.
document.addEventListener("visibilitychange", () => document.hidden || refresh());
// Figures go stale when nothing happens, which no change of the store announces.
setInterval(() => {
  const {word, message} = freshness(store);
  if (!document.hidden && word + message !== drawnFreshness) onChange();
}, TICK_MILLIS);
