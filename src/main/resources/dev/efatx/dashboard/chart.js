// The last minute of some fields of a resource's samples, below their present values.
import {fromTemplate, show, watchOnScreen} from "./dom.js";
import * as format from "./format.js";
import {HISTORY_MILLIS} from "./resource.js";
import uPlot from "./uplot.js";

const FONT = '10px system-ui, "Liberation Sans", sans-serif';
const STEPS = {ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity};

/** A canvas knows no CSS, so colours are looked up at each draw. */
const colour = name => () => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

/** @typedef {{title: string, fields: string[], format: (value?: number) => string}} ChartSpec */

/** @type {ChartSpec} */
export const THROUGHPUT = {title: "Throughput", fields: ["bits"], format: format.bits};
/** @type {ChartSpec} */
export const LATENCY = {title: "Latency", fields: ["p50", "p99"], format: format.micros};

/** @param {ChartSpec} spec */
function plotOptions(spec, onDraw) {
  const axis = {stroke: colour("--muted"), font: FONT, ticks: {show: false}};
  const line = {width: 1.5, points: {show: false}};
  const series = [
    {...line, stroke: colour("--accent"), fill: () => `${colour("--accent")()}1f`},
    {...line, stroke: colour("--second"), dash: [4, 3]},
  ];
  return {
    padding: [6, 12, 0, 0],
    legend: {show: false},
    cursor: {show: false},
    hooks: {draw: [onDraw]},
    scales: {
      x: {time: false, range: () => [-HISTORY_MILLIS / 1000, 0]},
      y: {range: (_, min, max) => [0, max ? max * 1.2 : 1]},
    },
    axes: [
      {...axis, size: 18, gap: 5, incrs: [15, 30, 60], space: 60, grid: {show: false},
        values: (_, ticks) => ticks.map(tick => (tick ? `${tick} s` : "now"))},
      {...axis, size: 62, gap: 4, space: 22, grid: {stroke: colour("--line"), width: 1},
        values: (_, ticks) => ticks.map(tick => (tick === 0 ? "0" : tick > 1 ? spec.format(tick) : ""))},
    ],
    series: [{}, ...series.slice(0, spec.fields.length)],
  };
}

/** It has a canvas only while it is on screen. The pointer or the arrow keys pick an earlier sample to read. */
export class Chart {
  #slots = fromTemplate("chart");
  #spec;
  #plot = null;
  #samples = [];
  #picked = null;
  #resizes = new ResizeObserver(() => this.#plot?.setSize(this.#size()));

  /** @param {ChartSpec} spec */
  constructor(container, spec) {
    const {root, title, plot, first, second} = this.#slots;
    this.#spec = spec;
    show(title, spec.title);
    [first, second].forEach((slot, index) => (spec.fields[index] ? (slot.dataset.field = spec.fields[index]) : slot.remove()));
    root.dataset.chart = spec.title.toLowerCase();
    plot.setAttribute("aria-label", `${spec.title} in the last minute. The arrow keys read earlier values.`);
    plot.onkeydown = event => this.#step(event);
    plot.onpointermove = event => this.#point(event);
    plot.onpointerleave = plot.onblur = () => this.#pick(null);
    container.append(root);
    this.#caption();
    this.destroy = watchOnScreen(plot, onScreen => (onScreen ? this.#open() : this.#close()));
  }

  /** @param {import("./resource.js").Sample[]} samples */
  update(samples) {
    if (samples === this.#samples) return;
    this.#samples = samples;
    if (!samples.includes(this.#picked)) this.#picked = null;
    this.#plot?.setData(this.#data());
    this.#caption();
  }

  #open() {
    const options = {...this.#size(), ...plotOptions(this.#spec, plot => this.#drawPick(plot))};
    this.#plot ??= new uPlot(options, this.#data(), this.#slots.plot);
    this.#resizes.observe(this.#slots.plot);
  }

  #close() {
    this.#resizes.disconnect();
    this.#plot?.destroy();
    this.#plot = null;
  }

  #size() {
    return {width: this.#slots.plot.clientWidth, height: this.#slots.plot.clientHeight};
  }

  #seconds(sample) {
    return (sample.time - this.#samples.at(-1).time) / 1000;
  }

  /** uPlot breaks a line at null, but draws through undefined. */
  #data() {
    const values = field => this.#samples.map(sample => sample[field] ?? null);
    return [this.#samples.map(sample => this.#seconds(sample)), ...this.#spec.fields.map(values)];
  }

  #step(event) {
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    const index = (this.#picked ? this.#samples.indexOf(this.#picked) : this.#samples.length - 1) + STEPS[event.key];
    this.#pick(this.#samples[Math.max(0, index)] ?? null);
  }

  #point(event) {
    if (this.#plot) this.#pick(this.#samples[this.#plot.posToIdx(event.clientX - this.#plot.over.getBoundingClientRect().left)] ?? null);
  }

  #pick(sample) {
    if (sample === this.#picked) return;
    this.#picked = sample;
    this.#plot?.redraw(false);
    this.#caption();
  }

  #drawPick(plot) {
    if (!this.#picked) return;
    plot.ctx.save();
    plot.ctx.fillStyle = colour("--muted")();
    plot.ctx.fillRect(plot.valToPos(this.#seconds(this.#picked), "x", true), plot.bbox.top, devicePixelRatio, plot.bbox.height);
    plot.ctx.restore();
  }

  #caption() {
    const {first, second, when} = this.#slots;
    const sample = this.#picked ?? this.#samples.at(-1) ?? {};
    this.#spec.fields.forEach((field, index) => show([first, second][index], this.#spec.format(sample[field])));
    show(when, this.#picked ? `${sample.bits === undefined ? "no reading until" : "at"} ${format.clock(sample.time)}` : "");
  }
}
