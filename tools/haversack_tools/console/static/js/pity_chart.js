// A pity curve: the chance of each try, and of a hit by then.

import { chart, swatch } from "./charts.js";
import { h } from "./dom.js";
import { amount } from "./format.js";
import { definitionOf } from "./game.js";
import { section } from "./tables.js";

const [GOLD, BLUE] = ["#e6b84e", "#5ba2ff"];

export function pityChart(curve, owner) {
  const { tries, misses } = curve;
  const name = curve.item ? definitionOf(curve.item).name : (curve.table ?? "nothing");
  const drawn = chart({
    name: `Pity curve of ${name}, by try`,
    type: "line",
    labels: tries.map((_, index) => amount(index + 1)),
    series: [
      { data: tries.map((each) => each.share), colour: GOLD },
      { data: tries.map((each) => each.by_now), colour: BLUE, fill: true },
    ],
    tick: percent,
    range: { max: 1 },
    start: misses ?? tries.findIndex((each) => each.by_now >= 0.5),
    readout: (index) => [
      h("strong", {}, `Try ${amount(index + 1)}: `),
      swatch(GOLD, `${percent(tries[index].share)} on this try`),
      swatch(BLUE, `${percent(tries[index].by_now)} by now`),
    ],
  });
  return section(
    `Pity: ${name}`,
    rules(curve),
    drawn,
    h("p", { class: "small muted" }, remarks(curve, owner)),
  );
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
