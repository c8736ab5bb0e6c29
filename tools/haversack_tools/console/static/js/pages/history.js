// What an owner has gained and lost.

import { get } from "../api.js";
import { field, h, valuesOf } from "../dom.js";
import { definitionInput } from "../inputs.js";
import { remember } from "../route.js";
import { empty, Outlet } from "../states.js";
import { pagedTable, section } from "../tables.js";
import { entryCells, HEADINGS } from "./entries.js";

export function historyPage(parameters) {
  const { owner } = parameters;
  const moment = (name) => h("input", { name, type: "datetime-local", value: parameters[name] });
  const form = h(
    "form",
    { class: "panel filters", onsubmit },
    field("Item", definitionInput({ value: parameters.definition, placeholder: "Any" })),
    field("From (UTC)", moment("since")),
    field("Until (UTC)", moment("until")),
    h("button", {}, "Show"),
  );
  const entries = new Outlet();

  function onsubmit(event) {
    event.preventDefault();
    remember(valuesOf(form));
    entries.show(list);
  }

  async function list() {
    const { definition, since, until } = valuesOf(form);
    const [since_ms, until_ms] = [since, until].map((text) => text && Math.max(1, Date.parse(`${text}Z`)));
    const rows = await pagedTable(
      HEADINGS,
      (after) => get("history", { owner, definition, since_ms, until_ms, after }),
      entryCells,
    );
    if (rows)
      return section("Gains and losses", "newest first; moves inside an owner are not recorded", rows);
    if (definition || since || until) return empty("No entry matches", "Widen the filters.");
    return empty(`“${owner}” has no history`, "Nothing was gained or lost under that id.");
  }

  entries.show(list);
  return [h("div", { class: "title-bar" }, h("h1", {}, `History of ${owner}`)), form, entries.element];
}
