import uPlot from "./uplot.js";

const FONT = '11px system-ui, "Liberation Sans", sans-serif';
const SHORTEST_SECONDS = 15;
const scheme = matchMedia("(prefers-color-scheme: dark)");

/** A canvas knows no CSS, so colours are looked up at each draw. */
const colour = name => () => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

/** The last minute or so of some fields of a resource's samples. */
export class Chart {
  #plot;
  #fields;
  #resizes;
  #samples = [];
  #redraw = () => this.#plot.redraw(false);

  /** onPoint is called when the pointer picks another sample. */
  constructor(container, fields, format, onPoint) {
    this.#fields = fields;
    const axis = {stroke: colour("--muted"), font: FONT, ticks: {show: false}};
    const line = {width: 1.75, points: {show: false}};
    const series = [
      {...line, stroke: colour("--accent"), fill: () => `${colour("--accent")()}1f`},
      {...line, stroke: colour("--second"), dash: [4, 3]},
    ];
    const size = () => ({width: container.clientWidth, height: container.clientHeight});
    this.#plot = new uPlot({
      ...size(),
      padding: [10, 14, 0, 0],
      legend: {show: false},
      cursor: {y: false, drag: {x: false, y: false}},
      hooks: {setCursor: [onPoint]},
      scales: {
        x: {time: false, range: (_, min) => [Math.min(min ?? 0, -SHORTEST_SECONDS), 0]},
        y: {range: (_, min, max) => [0, max ? max * 1.2 : 1]},
      },
      axes: [
        {...axis, size: 24, gap: 9, space: 70, grid: {show: false}, values: (_, ticks) => ticks.map(tick => (tick ? `${-tick} s ago` : "now"))},
        {...axis, size: 68, space: 28, grid: {stroke: colour("--line"), width: 1},
          values: (_, ticks) => ticks.map(tick => (tick === 0 ? "0" : tick > 1 ? format(tick) : ""))},
      ],
      series: [{}, ...series.slice(0, fields.length)],
    }, [[], ...fields.map(() => [])], container);
    this.#resizes = new ResizeObserver(() => this.#plot.setSize(size()));
    this.#resizes.observe(container);
    scheme.addEventListener("change", this.#redraw);
  }

  /** The sample under the pointer, or else the latest. */
  get picked() {
    return this.#samples[this.#plot?.cursor.idx] ?? this.#samples.at(-1) ?? {};
  }

  update(samples) {
    const latest = samples.at(-1);
    if (latest === this.#samples.at(-1)) return;
    this.#samples = [...samples];
    this.#plot.setData([
      samples.map(sample => sample.time - latest.time),
      ...this.#fields.map(field => samples.map(sample => sample[field])),
    ]);
  }

  destroy() {
    scheme.removeEventListener("change", this.#redraw);
    this.#resizes.disconnect();
    this.#plot.destroy();
  }
}
