// Fetches pictures and levels for the monitors that are on screen: one request at a time, whatever their number.
import {preview} from "./api.js";
import {Loop} from "./loop.js";

const TURN_MILLIS = 50;
const SPACING_MILLIS = 200;
// The service waits 1.5 s for a payload before it gives up, and the other monitors wait with it.
const SILENT_MILLIS = 8000;

/**
 * @typedef {object} Monitor
 * @property {string} path of its endpoint or receiver
 * @property {string} stream
 * @property {(look: ImageBitmap | {peakDbfs: number[]} | null) => void} take null if no payload came
 */

/** @type {Map<Monitor, number>} when each is next due */
const dueAt = new Map();

/** @param {Monitor} monitor */
export function wantPreviews(monitor, wanted) {
  if (!wanted) dueAt.delete(monitor);
  else if (!dueAt.has(monitor)) dueAt.set(monitor, 0);
}

new Loop(TURN_MILLIS, async () => {
  const [monitor, due] = [...dueAt].sort((a, b) => a[1] - b[1])[0] ?? [];
  if (!monitor || document.hidden || due > performance.now()) return;
  let pause = SPACING_MILLIS;
  const look = await preview(monitor.path, monitor.stream).catch(error => {
    if (error.code) pause = SILENT_MILLIS;
    return null;
  });
  if (dueAt.has(monitor)) {
    dueAt.set(monitor, performance.now() + pause);
    monitor.take(look);
  }
  look?.close?.();
});
