import {follow, request, sleep} from "./api.js";
import {byId, show, tell} from "./dom.js";
import {endpointsSection} from "./endpoints.js";
import {linksSection} from "./links.js";
import {FleetNode} from "./model.js";
import {activitySection, nodesBar, summary} from "./overview.js";
import {receiversSection} from "./receivers.js";

const REFRESH_MILLIS = 2000;

const nodes = new Map();
const connection = {opened: false, problem: ""};
const content = document.getElementById("content");
const elsewhere = byId("elsewhere");
const drawNodes = nodesBar();
const sections = [summary(), endpointsSection(refreshShown), linksSection(redraw), receiversSection(), activitySection()];
let ownName = null;
let drawing = false;

function nodeNamed(name) {
  if (!nodes.has(name)) nodes.set(name, new FleetNode(name));
  return nodes.get(name);
}

/** The node that the URL's fragment names, or else this one; null until this one has told its name. */
const shown = () => ownName && nodeNamed(location.hash.slice(1) || ownName);

/** Draws once for any number of events, and not at all in a hidden tab. */
function redraw() {
  if (drawing) return;
  drawing = true;
  requestAnimationFrame(() => {
    drawing = false;
    draw();
  });
}

function draw() {
  const node = shown();
  const [state, tone] = connection.problem ? ["reconnecting", "bad"] : connection.opened ? ["live", "good"] : ["connecting", ""];
  const problem = connection.problem ? `${connection.problem} Trying again…` : (node?.problem ?? "");
  show(document.getElementById("connection"), state, tone);
  tell(document.getElementById("problem"), problem, "bad");
  if (!node) return;
  document.title = `${node.name} · efatx`;
  drawNodes([...nodes.values()], node);
  elsewhere.root.hidden = !node.present || node.member.self;
  // Whoever reaches the cluster's ports can claim any URL, such as a script.
  elsewhere.url.hidden = !/^https?:\/\//.test(node.member?.url);
  elsewhere.url.href = elsewhere.url.hidden ? "" : node.member.url;
  content.hidden = !node.loaded;
  content.classList.toggle("stale", Boolean(problem));
  sections.forEach(section => section(node));
}

async function refreshShown() {
  await shown()?.refresh();
  redraw();
}

async function refreshMembers() {
  const members = await request("GET", "v1/nodes");
  nodes.forEach(node => (node.present = false));
  for (const member of members) Object.assign(nodeNamed(member.name), {member, present: true});
  ownName = members.find(member => member.self).name;
}

/** Each round reads the node that is shown and one other, so that a large fleet costs no more than a small one. */
async function keepRefreshing() {
  for (let round = 0; ; round++) {
    try {
      await refreshMembers();
      const others = [...nodes.values()].filter(node => node.present && node !== shown());
      others[round % others.length]?.refresh().then(redraw);
      await refreshShown();
    } catch (error) {
      if (shown()) shown().problem = error.message;
    }
    redraw();
    await sleep(REFRESH_MILLIS);
  }
}

addEventListener("hashchange", () => {
  redraw();
  refreshShown();
});
addEventListener("pagehide", () => nodes.forEach(node => node.clearMark()));

keepRefreshing();
follow({
  onOpen() {
    Object.assign(connection, {opened: true, problem: ""});
    refreshShown();
  },
  onEvent(event, live) {
    nodeNamed(event.node).take(event, live);
    redraw();
  },
  onLost(problem) {
    connection.problem = problem;
    redraw();
  },
});
