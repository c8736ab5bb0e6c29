// The odds of one draw, and its pity curves.

import { get } from "../api.js";
import { afterPause, button, download, field, h, select, valuesOf } from "../dom.js";
import { definitionOf } from "../game.js";
import { pityChart } from "../pity_chart.js";
import { remember } from "../route.js";
import { empty, Outlet } from "../states.js";
import { banners, bar, itemLink, longTable, note, searchedTable, section } from "../tables.js";
import { reportFailedRead } from "../toasts.js";
import { contentBar } from "./bars.js";
import { withOrigins } from "./origins.js";
import { rollFields, rollOf } from "./roll_fields.js";

export function oddsPage(parameters, signal) {
  return [contentBar("odds"), withOrigins((origins) => explorer(origins, parameters, signal))];
}

function explorer(origins, parameters, signal) {
  const { owner } = parameters;
  const bases = [
    ["", "In the long run"],
    ["next", `Next draw of ${owner}`],
  ];
  const form = h(
    "form",
    {
      class: "panel filters",
      oninput: afterPause(refreshIfChanged),
      onsubmit: (event) => event.preventDefault(),
    },
    rollFields("Table", origins, parameters),
    owner && field("Pity", select("basis", bases, parameters.basis)),
    button("Export CSV", exportOdds, {
      class: "tools",
      title: "The long-run odds with their terms, as a disclosure table",
    }),
  );
  const answer = new Outlet();
  const search = { value: "" };
  let shown;

  function refreshIfChanged() {
    if (shown !== JSON.stringify(valuesOf(form))) refresh();
  }

  function refresh() {
    if (signal.aborted) return;
    shown = JSON.stringify(valuesOf(form));
    remember(valuesOf(form));
    answer.show(async () => {
      const invalid = form.querySelector("input:invalid");
      if (invalid) throw new Error(`${invalid.labels[0].textContent}: ${invalid.validationMessage}`);
      return drawOdds(
        await get("odds", { ...rollOf(form), player: valuesOf(form).basis && owner }),
        owner,
        search,
      );
    });
  }

  async function exportOdds() {
    try {
      const { csv } = await get("disclosure", rollOf(form));
      // Without the mark, Excel would not take it for UTF-8.
      download(`${rollOf(form).name}-odds.csv`, `\ufeff${csv}`, "text/csv");
    } catch (failure) {
      reportFailedRead(failure);
    }
  }

  addEventListener("focus", refresh, { signal }); // New tables may have been published meanwhile.
  refresh();
  return [form, answer.element];
}

function drawOdds(odds, owner, search) {
  if (!odds.items.length && !odds.modifiers.length)
    return empty("Nothing can drop", `No entry is eligible at ${odds.context}. Try another level, or tags.`);
  const facts = [
    odds.estimate ? "estimated" : "exact",
    odds.context,
    odds.price && `costs ${odds.price}`,
    `tables version ${odds.tables_version}`,
  ];
  const modifierCells = ({ name, share, percent, one_in }) => [name, share, percent, one_in];
  return [
    banners([odds.estimate].filter(Boolean)),
    odds.items.length > 0 && section("One draw", facts.filter(Boolean).join(" · "), figures(odds, search)),
    odds.modifiers.length > 0 &&
      section(
        "Modifiers",
        "",
        longTable(["Modifier", "#On one item", "#At least one", "#That is"], odds.modifiers, modifierCells),
      ),
    h(
      "div",
      { class: "halves" },
      odds.curves.map((curve) => pityChart(curve, owner)),
    ),
  ];
}

function figures({ items, nothing }, search) {
  const cellsOf = (item) => [
    [itemLink(item), item.terms && note(item.terms)],
    bar(item.chance / items[0].chance, item.percent, definitionOf(item.definition).rarity),
    item.one_in,
    item.mean,
  ];
  return [
    searchedTable({
      name: "Search items",
      value: search.value,
      headings: ["Item", "Chance of at least one", "#That is", "#Mean count"],
      records: items,
      textsOf: ({ definition }) => [definition, definitionOf(definition).name],
      cellsOf,
      onsearch: (value) => Object.assign(search, { value }),
      kind: "barred",
    }),
    nothing.chance > 0 && note(`Nothing at all drops in ${nothing.percent} of draws (${nothing.one_in}).`),
  ];
}
