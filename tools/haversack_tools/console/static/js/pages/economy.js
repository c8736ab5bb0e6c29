// Where items come from and where they go: the busiest items, and one item by day and cause.

import { get } from "../api.js";
import { label } from "../art.js";
import { chart, swatch, trend } from "../charts.js";
import { field, h, select, valuesOf } from "../dom.js";
import { amount, day, signed, words } from "../format.js";
import { definitionOf, idsOf } from "../game.js";
import { definitionInput, periodInput } from "../inputs.js";
import { go, href, remember } from "../route.js";
import { empty, Outlet } from "../states.js";
import { banners, bar, itemLink, note, ownerLink, section, table, tiles } from "../tables.js";
import { economyBar } from "./bars.js";
import { cellsWithOwner, HEADINGS_WITH_OWNER } from "./entries.js";

const DAY_MS = 86_400_000;
const COLOURS = {
  sources: ["#5fd08a", "#5ba2ff", "#52c7c0", "#b8d96b", "#8f9bff", "#3f9c66"],
  sinks: ["#ff7b72", "#ffa23e", "#bd82ff", "#e6b84e", "#ff9ecb", "#b5564f"],
};
const CAUSES = {
  add: "Added",
  create: "Starting items",
  buy: "Purchases",
  sell: "Sales",
  craft: "Crafting",
  remove: "Removed",
  delete: "Owner deleted",
  balance: "Opening balance",
};

function nameOf(cause) {
  return CAUSES[cause] ?? words(cause);
}

export function economyPage(parameters) {
  const { definition, days = "30" } = parameters;
  const choose = (option) => option && go("economy", { definition: option.id, days });
  const search = definitionInput({ "aria-label": "Item", placeholder: "Find an item", choose });
  const period = periodInput(days, {
    "aria-label": "Period",
    onchange: () => go("economy", { definition, days: period.value }),
  });
  const page = new Outlet();
  page.show(() => (definition ? oneItem(definitionOf(definition), days, parameters) : overview(days)));
  return [economyBar("economy", search, period), page.element];
}

async function overview(days) {
  const { items, warnings } = await get("economy", { days });
  if (!items.length)
    return empty(
      "Nothing was created or destroyed in that time",
      "With the sample game, `make run DAYS=14` adds two weeks of play.",
    );
  const headings = ["Item", "#Supply", "Trend", "#Created", "Mostly", "#Destroyed", "Mostly", "#Net"];
  const rows = items.map((item) => [
    itemLink(item, "economy", { days }),
    amount(item.supply.at(-1)),
    trend(item.supply),
    amount(item.made),
    h("span", { class: "muted" }, nameOf(item.source)),
    amount(item.lost),
    h("span", { class: "muted" }, nameOf(item.sink)),
    h("span", { class: item.made < item.lost ? "loss" : "gain" }, signed(item.made - item.lost)),
  ]);
  return [
    banners(warnings),
    section("The busiest items", "by how many were created and destroyed", table(headings, rows)),
  ];
}

async function oneItem(item, days, parameters) {
  const ids = idsOf([item]);
  const [flows, holders] = await Promise.all([
    get("flows", { ids, days }),
    get("holders", { item: item.id }),
  ]);
  const about = h("a", { class: "tools", href: href("items", { definition: item.id }) }, "Its definition");
  const heading = h(
    "div",
    { class: "title-bar subject" },
    h("h2", {}, label({ definition: item.id })),
    about,
  );
  if (!flows.days.length)
    return [heading, empty("The ledger has nothing of it", "None has ever been created.")];
  const series = ["sources", "sinks"].flatMap((side) =>
    flows[side].map(({ cause, amounts }, index) => ({
      side,
      cause,
      data: amounts.map((each) => (side === "sinks" ? -each : each)),
      total: sum(amounts),
      colour: COLOURS[side][index % COLOURS[side].length],
    })),
  );
  const [made, lost] = ["sources", "sinks"].map((side) =>
    sum(series.filter((each) => each.side === side).map((each) => each.total)),
  );
  const events = new Outlet();

  function showEvents(figure) {
    remember({ definition: item.id, days, ...figure });
    events.show(() => eventsPanel(item, flows, series, figure, showEvents));
  }

  function open(index, hit) {
    showEvents({ day: flows.days[index], figure: hit ? `${hit.side}:${hit.cause}` : "sources:" });
    events.element.scrollIntoView({ block: "center" });
  }

  if (parameters.day) showEvents({ day: Number(parameters.day), figure: parameters.figure ?? "sources:" });
  return [
    heading,
    banners(flows.warnings),
    tiles([
      ["Supply", amount(flows.supply.at(-1))],
      ["Held by", amount(holders.owners)],
      ["Created", amount(made)],
      ["Destroyed", amount(lost)],
      ["Net", signed(made - lost)],
      ["Changed hands", amount(flows.traded)],
    ]),
    h(
      "div",
      { class: "with-aside wide" },
      section(
        "Sources and sinks",
        "by day, in UTC · click a bar for the events behind it",
        flowChart(flows, series, open),
      ),
      section("By cause", "", causes(series)),
    ),
    events.element,
    h(
      "div",
      { class: "with-aside wide" },
      section("Supply", "at the end of each day", supplyChart(flows, open)),
      section("Largest holders", "now", shares(holders.largest, holders.total, { definition: item.id })),
    ),
  ];
}

function sum(numbers) {
  return numbers.reduce((total, each) => total + each, 0);
}

function tick(value) {
  return Number.isInteger(value)
    ? value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 4 })
    : "";
}

function flowChart({ days }, series, open) {
  const readout = (index) => [
    h("strong", {}, `${day(days[index])} `),
    series
      .filter(({ data }) => data[index])
      .map(({ cause, colour, data }) => swatch(colour, `${nameOf(cause)} ${signed(data[index])}`)),
  ];
  return chart({
    name: "Sources and sinks, by day",
    type: "bar",
    labels: days.map(day),
    series,
    tick,
    readout,
    open,
  });
}

function supplyChart({ days, supply }, open) {
  const series = [{ data: supply, colour: "#e6b84e", fill: true }];
  const readout = (index) => [
    h("strong", {}, `${day(days[index])} `),
    swatch("#e6b84e", amount(supply[index])),
  ];
  return chart({
    name: "Supply, by day",
    type: "line",
    labels: days.map(day),
    series,
    tick,
    readout,
    open: (index) => open(index),
  });
}

function causes(series) {
  const rows = series.map(({ side, cause, colour, total }) => [
    h("span", { class: "legend" }, swatch(colour, nameOf(cause))),
    h("span", { class: side === "sinks" ? "loss" : "gain" }, signed(side === "sinks" ? -total : total)),
  ]);
  return rows.length ? table(["Cause", "#In the period"], rows) : note("Nothing in this period.");
}

function shares(largest, total, filters) {
  const rows = largest.map(({ owner, count }) => [
    ownerLink(owner, filters),
    amount(count),
    bar(count / largest[0].count, `${Number(((100 * count) / Math.max(total, count)).toPrecision(3))}%`),
  ]);
  return rows.length ? table(["Owner", "#Count", "Share"], rows, "compact") : note("Nobody.");
}

async function eventsPanel(item, { days }, series, { day: day_ms, figure }, show) {
  const [side, cause] = figure.split(":");
  const found = await get("events", { ids: idsOf([item]), day_ms, sinks: side === "sinks", cause });
  const figures = [
    ["sources:", "All sources"],
    ["sinks:", "All sinks"],
    ...series.map((each) => [
      `${each.side}:${each.cause}`,
      `${each.side === "sinks" ? "Sink" : "Source"}: ${nameOf(each.cause)}`,
    ]),
  ];
  const form = h(
    "form",
    { class: "filters", onchange: () => show({ ...valuesOf(form), day: Number(valuesOf(form).day) }) },
    field(
      "Day",
      select(
        "day",
        days.map((each) => [each, day(each)]),
        day_ms,
      ),
    ),
    field("Figure", select("figure", figures, figure)),
  );
  const parts = series.filter((each) => each.side === side && ["", each.cause].includes(cause));
  const total = sum(parts.map(({ data }) => Math.abs(data[days.indexOf(day_ms)] ?? 0)));
  const [since, until] = [day_ms, day_ms + DAY_MS].map((each) => new Date(each).toISOString().slice(0, 16));
  const tables = h(
    "div",
    { class: "with-aside wide" },
    h("div", { class: "limited" }, table(HEADINGS_WITH_OWNER, found.entries.map(cellsWithOwner), "timeline")),
    shares(found.owners, total, { definition: item.id, since, until }),
  );
  return section(
    `Behind ${day(day_ms)}`,
    `${amount(total)} ${side === "sinks" ? "destroyed" : "created"} · the largest events, and the owners with the most`,
    h(
      "div",
      { class: "stack" },
      form,
      found.entries.length ? tables : note("The ledger has no such events."),
    ),
  );
}
