// The odds of one draw, as a chart and a table, and its pity curves.

import { get } from "../api.js";
import { label } from "../art.js";
import { field, h, select, valuesOf } from "../dom.js";
import { definitionOf } from "../game.js";
import { pityChart } from "../pity_chart.js";
import { remember } from "../route.js";
import { empty, Outlet } from "../states.js";
import { section, table } from "../tables.js";
import { lootBar } from "./loot_bar.js";
import { rollFields, rollOf } from "./roll_fields.js";

const MOST_BARS = 20;
const TYPING_PAUSE_MS = 250;

export function oddsPage(parameters, signal) {
  const page = new Outlet();
  page.show(async () => {
    const { origins } = await get("origins");
    if (!origins.length)
      return empty("No loot tables are published", "Send a pack that has some with `haversack publish`.");
    return explorer(origins, parameters, signal);
  });
  return [lootBar("odds"), page.element];
}

function explorer(origins, parameters, signal) {
  const { owner } = parameters;
  const bases = [
    ["", "In the long run"],
    ["next", `Next draw of ${owner}`],
  ];
  const fields = [
    rollFields("Table", origins, parameters),
    owner && field("Pity", select("basis", bases, parameters.basis)),
  ];
  const form = h(
    "form",
    { class: "panel filters", oninput, onsubmit: (event) => event.preventDefault() },
    fields,
  );
  const answer = new Outlet();
  let timer;

  function oninput() {
    clearTimeout(timer);
    timer = setTimeout(refresh, TYPING_PAUSE_MS);
  }

  function refresh() {
    if (signal.aborted) return;
    remember(valuesOf(form));
    answer.show(async () => {
      const invalid = form.querySelector("input:invalid");
      if (invalid) throw new Error(`${invalid.labels[0].textContent}: ${invalid.validationMessage}`);
      return drawOdds(await get("odds", { ...rollOf(form), player: valuesOf(form).basis && owner }), owner);
    });
  }

  addEventListener("focus", refresh, { signal }); // New tables may have been published meanwhile.
  refresh();
  return [form, answer.element];
}

function drawOdds(odds, owner) {
  if (!odds.items.length && !odds.modifiers.length)
    return empty("Nothing can drop", `No entry is eligible at ${odds.context}. Try another level, or tags.`);
  const caption = `${odds.estimate ? "estimated" : "exact"} · ${odds.context} · tables version ${odds.tables_version}`;
  const cut = odds.items.length > MOST_BARS ? `the likeliest ${MOST_BARS}` : "";
  return [
    odds.estimate && h("p", { class: "banner" }, odds.estimate),
    h(
      "div",
      { class: "halves" },
      section("Chance of at least one", cut, bars(odds.items)),
      section("One draw", caption, figures(odds)),
    ),
    odds.modifiers.length > 0 && section("Modifiers", "", modifierFigures(odds.modifiers)),
    h(
      "div",
      { class: "halves" },
      odds.curves.map((curve) => pityChart(curve, owner)),
    ),
  ];
}

function bars(items) {
  const rows = items.slice(0, MOST_BARS).map((item) => {
    const { rarity } = definitionOf(item.definition);
    const bar = h("span", {
      class: "bar",
      "data-rarity": rarity,
      vars: { share: item.chance / items[0].chance },
    });
    return h("div", { class: "bar-row" }, label(item), h("span", { class: "track" }, bar, item.percent));
  });
  return h(
    "div",
    { class: "bars", role: "img", "aria-label": "A bar chart of the chances in the table" },
    rows,
  );
}

function figures({ items, nothing }) {
  const rows = items.map((item) => [label(item), item.percent, item.one_in, item.mean]);
  if (nothing.chance)
    rows.push([h("span", { class: "muted" }, "Nothing at all"), nothing.percent, nothing.one_in, ""]);
  return table(["Item", "At least one", "That is", "Mean count"], rows, "figures");
}

function modifierFigures(modifiers) {
  const rows = modifiers.map(({ name, share, percent, one_in }) => [name, share, percent, one_in]);
  return table(["Modifier", "On one item", "At least one", "That is"], rows, "figures");
}
