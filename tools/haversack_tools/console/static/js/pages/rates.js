// What has dropped in the live game, beside the exact odds.

import { get } from "../api.js";
import { field, h, valuesOf } from "../dom.js";
import { amount, counted } from "../format.js";
import { definitionOf } from "../game.js";
import { originInput, originOf, periodInput } from "../inputs.js";
import { href, remember } from "../route.js";
import { empty, Outlet } from "../states.js";
import { banners, bar, itemLink, note, searchedTable, section } from "../tables.js";
import { economyBar } from "./bars.js";
import { withOrigins } from "./origins.js";

const HEADINGS = [
  "Item",
  "",
  "Share of draws: seen, and exact",
  "#Draws with it",
  "#Expected",
  "#Mean count seen",
  "#Exact",
];

export function ratesPage(parameters) {
  return [economyBar("rates"), withOrigins((origins) => explorer(origins, parameters))];
}

function explorer(origins, parameters) {
  const form = h(
    "form",
    { class: "panel filters", onchange: refresh, onsubmit: (event) => event.preventDefault() },
    field("Table, source or pool", originInput(origins, parameters.origin)),
    field("Period", periodInput(parameters.days)),
  );
  const answer = new Outlet();
  let shown;

  function refresh() {
    const values = valuesOf(form);
    if (shown === JSON.stringify(values)) return;
    shown = JSON.stringify(values);
    remember(values);
    answer.show(async () =>
      draw(await get("rates", { ...originOf(values.origin), days: values.days }), values),
    );
  }

  refresh();
  return [form, answer.element];
}

function draw({ draws, items, warnings }, { origin, days }) {
  if (!draws)
    return empty(
      "It was not drawn in that time",
      "A table does not count the draws of a source that uses it. Choose it as the game's calls name it.",
    );
  const longest = items.reduce((most, item) => Math.max(most, ...item.shares), 0);
  const straying = items.filter((item) => item.strays).length;
  const cellsOf = (item) => [
    itemLink(item, "economy", { days }),
    item.strays &&
      h("span", { class: "chip bad" }, item.shares[0] > item.shares[1] ? "Too often" : "Too seldom"),
    [
      bar(item.shares[0] / longest, item.percents[0], item.strays ? "mythic" : "rare"),
      h("span", { class: "small muted" }, bar(item.shares[1] / longest, item.percents[1])),
    ],
    amount(item.draws),
    item.expected,
    ...item.means,
  ];
  const verdict = straying
    ? h("p", { class: "banner bad" }, `Luck does not explain the rate of ${counted(straying, "item")}.`)
    : h("p", { class: "banner good" }, "Every item drops as often as its odds say, within luck.");
  return [
    verdict,
    banners(warnings),
    section(
      counted(draws, "draw"),
      [
        "each judged by the odds of its own level, tags and version · ",
        h("a", { href: href("odds", { origin }) }, "See the odds"),
      ],
      searchedTable({
        name: "Search items",
        headings: HEADINGS,
        records: items,
        cellsOf,
        textsOf: ({ definition }) => [definition, definitionOf(definition).name],
        kind: "paired",
      }),
      note("Of a hundred tables that keep their odds, at most one has any item marked."),
    ),
  ];
}
