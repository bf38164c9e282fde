// The confidence pictures and audio meters of an endpoint's or a receiver's streams.
import {List, fromTemplate, show, showIf, tell, tint, watchOnScreen} from "./dom.js";
import * as format from "./format.js";
import {wantPreviews} from "./previews.js";

const FLOOR_DBFS = -60;
const LOUD_DBFS = -9;
const CLIPPING_DBFS = -1;
const SILENCE_DBFS = -144;

function meter({key}) {
  const slots = fromTemplate("meter");
  show(slots.channel, String(key + 1));
  function update({dbfs}) {
    slots.bar.style.scale = `${Math.max(0, 1 - dbfs / FLOOR_DBFS)} 1`;
    tint(slots.bar, dbfs >= CLIPPING_DBFS ? "bad" : dbfs > LOUD_DBFS ? "warn" : "good");
    show(slots.level, dbfs <= SILENCE_DBFS ? "-∞" : String(Math.round(dbfs)));
  }
  return {root: slots.root, update};
}

/** Each of these draws a preview, and nothing for null: a picture that stayed would pass for a live one. */
function pictureIn({picture}) {
  return frame => {
    showIf(picture, frame);
    if (!frame) return;
    if (picture.width !== frame.width || picture.height !== frame.height) Object.assign(picture, {width: frame.width, height: frame.height});
    picture.getContext("2d").drawImage(frame, 0, 0);
  };
}

function metersIn({meters}) {
  const list = new List(meters, meter);
  return levels => list.update((levels?.peakDbfs ?? []).map((dbfs, key) => ({key, dbfs})));
}

function monitor(path, {id, kind}) {
  const slots = fromTemplate(kind);
  const draw = kind === "video" ? pictureIn(slots) : metersIn(slots);
  const subscriber = {
    path,
    stream: id,
    take(look) {
      draw(look);
      tell(slots.notice, look ? "" : "No signal");
    },
  };
  let onScreen = false;
  let excuse = "";
  slots.root.dataset.stream = id;

  function follow() {
    const wanted = onScreen && !excuse;
    wantPreviews(subscriber, wanted);
    if (wanted) return;
    draw(null);
    tell(slots.notice, excuse);
  }

  function update(item) {
    show(slots.caption, `${id} · ${format.stream(item.stream)}`);
    excuse = item.excuse;
    follow();
  }

  const destroy = watchOnScreen(slots.root, seen => {
    onScreen = seen;
    follow();
  });
  return {root: slots.root, update, destroy};
}

/** Why there is no preview to ask for, if there is none. */
function excuseFor(node, resource, stream) {
  if (!node.member.self) return "Shown on its own node";
  if (node.stale) return "No reading";
  return resource.flowing && !stream.idle ? "" : "No signal";
}

/** @param {string} path of the endpoint or receiver */
export function monitorsIn(container, path) {
  const list = new List(container, item => monitor(path, item));
  function update(node, resource) {
    const items = Object.entries(resource.view.streams ?? {})
      .map(([id, stream]) => ({id, stream, kind: format.streamKind(stream)}))
      .filter(({kind}) => kind === "video" || kind === "audio")
      .map(item => ({...item, key: `${item.id} ${item.kind}`, excuse: excuseFor(node, resource, item.stream)}));
    showIf(container, items.length > 0);
    list.update(items);
  }
  return {update, destroy: () => list.destroy()};
}
