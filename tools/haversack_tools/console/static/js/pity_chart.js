// A pity curve: the chance of each try, and of a hit by then.

import { clamp, h, setChildren, svg } from "./dom.js";
import { amount } from "./format.js";
import { definitionOf } from "./game.js";
import { section } from "./tables.js";

const [WIDTH, HEIGHT] = [640, 250];
const [LEFT, RIGHT, TOP, BOTTOM] = [46, 620, 12, 216];

export function pityChart(curve, owner) {
  const { tries, misses } = curve;
  const xOf = (attempt) => LEFT + ((RIGHT - LEFT) * (attempt - 1)) / Math.max(1, tries.length - 1);
  const line = (key) =>
    tries
      .map((each, index) => `${index ? "L" : "M"}${xOf(index + 1).toFixed(1)} ${yOf(each[key]).toFixed(1)}`)
      .join("");
  const pointer = svg("g", { class: "pointer" });
  const readout = h("p", { class: "legend" });
  const name = curve.item ? definitionOf(curve.item).name : (curve.table ?? "nothing");
  const chart = svg(
    "svg",
    {
      class: "curve",
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      tabindex: 0,
      role: "slider",
      onpointermove,
      onkeydown,
    },
    axes(tries.length, xOf),
    svg("path", { class: "under", d: `${line("by_now")}V${BOTTOM}H${LEFT}z` }),
    svg("path", { class: "by-now", d: line("by_now") }),
    svg("path", { class: "share", d: line("share") }),
    pointer,
  );
  Object.assign(chart, {
    ariaLabel: `Pity curve of ${name}, by try`,
    ariaValueMin: 1,
    ariaValueMax: tries.length,
  });
  let current;

  function point(attempt) {
    current = clamp(attempt, 1, tries.length);
    const { share, by_now } = tries[current - 1];
    const dot = (kind, chance) => svg("circle", { class: kind, cx: xOf(current), cy: yOf(chance), r: 4 });
    setChildren(
      pointer,
      svg("path", { d: `M${xOf(current)} ${TOP}V${BOTTOM}` }),
      dot("by-now", by_now),
      dot("share", share),
    );
    setChildren(
      readout,
      h("strong", {}, `Try ${amount(current)}: `),
      h("span", { class: "share" }, `${percent(share)} on this try `),
      h("span", { class: "by-now" }, `${percent(by_now)} by now`),
    );
    Object.assign(chart, { ariaValueNow: current, ariaValueText: readout.textContent });
  }

  function onpointermove({ clientX }) {
    const { left, width } = chart.getBoundingClientRect();
    const x = ((clientX - left) / width) * WIDTH;
    point(Math.round(1 + ((x - LEFT) / (RIGHT - LEFT)) * (tries.length - 1)));
  }

  function onkeydown(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1, PageDown: -10, PageUp: 10, Home: -Infinity, End: Infinity }[
      event.key
    ];
    if (!step) return;
    event.preventDefault();
    point(current + step);
  }

  point(misses === null ? tries.findIndex((each) => each.by_now >= 0.5) + 1 : misses + 1);
  return section(
    `Pity: ${name}`,
    rules(curve),
    readout,
    chart,
    h("p", { class: "small muted" }, remarks(curve, owner)),
  );
}

function yOf(chance) {
  return BOTTOM - (BOTTOM - TOP) * chance;
}

function axes(last, xOf) {
  const magnitude = 10 ** Math.max(0, Math.floor(Math.log10(last / 6)));
  const gap = [1, 2, 5, 10].map((factor) => factor * magnitude).find((each) => last / each <= 11);
  const ticks = new Set([
    1,
    ...Array.from({ length: Math.floor(last / gap) }, (_, index) => (index + 1) * gap),
  ]);
  return [
    [0, 0.25, 0.5, 0.75, 1].map((chance) => [
      svg("path", { class: "rule", d: `M${LEFT} ${yOf(chance)}H${RIGHT}` }),
      svg("text", { x: LEFT - 8, y: yOf(chance) + 4, "text-anchor": "end" }, `${100 * chance}%`),
    ]),
    [...ticks].map((attempt) =>
      svg("text", { x: xOf(attempt), y: BOTTOM + 20, "text-anchor": "middle" }, amount(attempt)),
    ),
  ];
}

/** Only a certainty reads 100%. */
function percent(chance) {
  const rounded = Number((100 * chance).toPrecision(4));
  return rounded === 100 && chance < 1 ? ">99.99%" : `${rounded}%`;
}

function rules({ counter, starts_at, certain_at }) {
  const parts = [
    `counter ${counter}`,
    starts_at && `rises from try ${amount(starts_at)}`,
    certain_at && `hard pity at ${amount(certain_at)}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

function remarks({ misses, alone, tries, certain_at }, owner) {
  return [
    misses !== null && `The next try of ${owner} is number ${amount(misses + 1)}. `,
    !alone && "Earlier pity entries of this table take their share first; their counters are taken to be 0. ",
    (tries.length < certain_at || tries.at(-1).by_now < 0.999) &&
      `Only the first ${amount(tries.length)} tries are drawn.`,
  ];
}
