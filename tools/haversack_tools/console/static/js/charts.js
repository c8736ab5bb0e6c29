// Charts, drawn by Chart.js. Each can be read from the keyboard, one point at a time.

import { clamp, h, setChildren } from "./dom.js";

const STEPS = { ArrowLeft: -1, ArrowRight: 1, PageDown: -10, PageUp: 10, Home: -Infinity, End: Infinity };
const [MUTED, RULE] = ["#969cab", "#2a2f3c"];

/** Keeps a chart for as long as it is on the page. */
class ChartBox extends HTMLElement {
  connectedCallback() {
    this.chart = new globalThis.Chart(this.querySelector("canvas"), this.config);
  }

  disconnectedCallback() {
    this.chart.destroy();
  }
}
customElements.define("chart-box", ChartBox);

/**
 * `readout(index)` describes a point, above the chart. `open(index, series)` is for a click, which names the
 * series that it hit, or for Enter. `tick` writes a figure on the vertical axis.
 */
export function chart({
  name,
  type,
  labels,
  series,
  tick,
  range = {},
  readout,
  open,
  start = labels.length - 1,
}) {
  const legend = h("p", { class: "legend" });
  const box = h("chart-box", { tabindex: 0, role: "slider", "aria-label": name, onkeydown }, h("canvas"));
  Object.assign(box, { ariaValueMin: 1, ariaValueMax: labels.length });
  const stacked = type === "bar";
  let current;

  function point(index) {
    current = clamp(index, 0, labels.length - 1);
    setChildren(legend, readout(current));
    Object.assign(box, { ariaValueNow: current + 1, ariaValueText: legend.textContent });
    box.chart?.draw();
  }

  function onkeydown(event) {
    if (STEPS[event.key]) point(current + STEPS[event.key]);
    else if (event.key === "Enter" && open) open(current);
    else return;
    event.preventDefault();
  }

  function onClick(event, [nearest], drawn) {
    const [hit] = drawn.getElementsAtEventForMode(event, "point", { intersect: true }, false);
    if (nearest) open?.(nearest.index, series[hit?.datasetIndex]);
  }

  /** Marks the current point. */
  function beforeDatasetsDraw({ ctx, chartArea, scales }) {
    const width = stacked ? chartArea.width / labels.length : 1;
    ctx.fillStyle = stacked ? "#ffffff10" : MUTED;
    ctx.fillRect(scales.x.getPixelForValue(current) - width / 2, chartArea.top, width, chartArea.height);
  }

  box.classList.toggle("clickable", Boolean(open));
  box.config = {
    type,
    data: { labels, datasets: series.map(dataset) },
    plugins: [{ id: "current", beforeDatasetsDraw }],
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      onHover: (_, [nearest]) => nearest && nearest.index !== current && point(nearest.index),
      onClick,
      plugins: { legend: { display: false }, tooltip: { enabled: false } },
      scales: {
        x: { stacked, grid: { display: false }, ticks: { color: MUTED, maxRotation: 0, maxTicksLimit: 10 } },
        y: {
          stacked,
          beginAtZero: true,
          ...range,
          grid: { color: RULE, drawBorder: false },
          ticks: { color: MUTED, maxTicksLimit: 7, callback: tick },
        },
      },
    },
  };
  point(start);
  return [legend, box];
}

function dataset({ data, colour, fill = false }) {
  return {
    data,
    fill,
    backgroundColor: fill ? `${colour}22` : colour,
    borderColor: colour,
    borderWidth: ({ chart }) => (chart.config.type === "bar" ? 0 : 2),
    maxBarThickness: 44,
    pointRadius: data.length > 1 ? 0 : 4,
    pointHoverRadius: 4,
  };
}

/** A part of a readout, in its series' colour. */
export function swatch(colour, text) {
  return h("span", { vars: { colour } }, `${text} `);
}

/** A line with no axes, for a table's cell. */
export function trend(data) {
  const hidden = { display: false, beginAtZero: true };
  const box = h(
    "chart-box",
    { class: "trend", "aria-hidden": "true" },
    h("canvas", { width: 160, height: 26 }),
  );
  box.config = {
    type: "line",
    data: {
      labels: [...data.keys()],
      datasets: [{ ...dataset({ data, colour: "#e6b84e", fill: true }), borderWidth: 1.5 }],
    },
    options: {
      animation: false,
      responsive: false,
      events: [],
      plugins: { legend: hidden },
      scales: { x: hidden, y: hidden },
    },
  };
  return box;
}
