// The live catalog, and one definition with all that names it.

import { get } from "../api.js";
import { label, portrait } from "../art.js";
import { h } from "../dom.js";
import { amount, counted } from "../format.js";
import { definitionOf, game, readCatalog } from "../game.js";
import { href, remember } from "../route.js";
import { Outlet } from "../states.js";
import { itemLink, keyList, longTable, note, originLink, searchedTable, section, table } from "../tables.js";
import { contentBar } from "./bars.js";

export function itemsPage({ definition, search }) {
  const page = new Outlet();
  page.show(async () => {
    if (definition)
      return oneItem(await get("item", { item: definitionOf(definition).id }), definitionOf(definition));
    await readCatalog();
    return catalog(search);
  });
  return [contentBar("items"), page.element];
}

function catalog(value) {
  const cellsOf = ({ id, size, max_stack, weight, tags, retired }) => [
    [itemLink({ definition: id }), retired && [" ", h("span", { class: "chip" }, "Retired")]],
    h("code", { class: "muted small" }, id),
    size.join("×"),
    amount(max_stack),
    amount(weight),
    h("span", { class: "muted small" }, tags.join(", ")),
  ];
  return section(
    counted(game.items.size, "item"),
    `catalog version ${game.catalogVersion}, which is live`,
    searchedTable({
      name: "Search by name, id or tag",
      value,
      headings: ["Item", "Id", "#Size", "#Stack", "#Weight", "Tags"],
      records: [...game.items.values()],
      textsOf: ({ id, name, tags }) => [id, name, ...tags],
      cellsOf,
      onsearch: (search) => remember({ search }),
    }),
  );
}

function oneItem({ keys, origins, recipes, offers }, item) {
  const economy = h(
    "a",
    { class: "tools", href: href("economy", { definition: item.id }) },
    "Its sources, sinks and holders",
  );
  const recipeCells = ({ name, inputs, outputs }) => [name, amounts(inputs), amounts(outputs)];
  const offerCells = ({ vendor, buy_price, sell_price, currency, price }) => {
    const money = (count) => (count === null ? [] : [{ item: currency, count }]);
    return [vendor, amounts([...money(buy_price), ...price]), amounts(money(sell_price))];
  };
  const or = (rows, text, draw) => (rows.length ? draw() : note(text));
  return [
    h(
      "div",
      { class: "title-bar subject" },
      h("h2", {}, label({ definition: item.id })),
      h("code", { class: "muted" }, item.id),
      economy,
    ),
    h(
      "div",
      { class: "halves" },
      section(
        "Definition",
        "keys at their defaults are left out",
        h("div", { class: "portrayed" }, item.size && portrait(item), keyList(keys)),
      ),
      section(
        "Dropped by",
        "tables and sources that name it",
        or(origins, "None.", () =>
          longTable(["Name", "Kind"], origins, (each) => [originLink(each), each.kind]),
        ),
      ),
      section(
        "Vendors",
        "",
        or(offers, "None trades in it.", () =>
          table(["Price list", "A player pays", "A player gets"], offers.map(offerCells)),
        ),
      ),
      section(
        "Recipes",
        "",
        or(recipes, "None names it.", () => longTable(["Recipe", "Takes", "Makes"], recipes, recipeCells)),
      ),
    ),
  ];
}

function amounts(parts) {
  const part = ({ item, tag, count }) =>
    item ? [count === 0 && "0 ", itemLink({ definition: item, count })] : `any ${tag} ×${amount(count)}`;
  return h("div", { class: "row" }, parts.map(part));
}
