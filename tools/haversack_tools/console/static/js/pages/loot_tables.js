// The live tables, sources and pools, and one with its entries and weights.

import { get } from "../api.js";
import { h } from "../dom.js";
import { amount, words } from "../format.js";
import { definitionOf } from "../game.js";
import { originOf } from "../inputs.js";
import { href, remember } from "../route.js";
import { Outlet } from "../states.js";
import { bar, itemLink, keyList, longTable, note, originLink, searchedTable, section } from "../tables.js";
import { contentBar } from "./bars.js";
import { withOrigins } from "./origins.js";

export function tablesPage({ origin, search }) {
  if (!origin)
    return [contentBar("tables"), withOrigins((origins, version) => listing(origins, version, search))];
  const page = new Outlet();
  page.show(async () => oneTable(await get("table", originOf(origin)), origin));
  return [contentBar("tables"), page.element];
}

function reports(origin) {
  return h(
    "div",
    { class: "row actions tools" },
    h("a", { href: href("odds", { origin }) }, "Odds"),
    h("a", { href: href("rates", { origin }) }, "Drop rates"),
  );
}

function tableLink(name) {
  return originLink({ kind: "table", name });
}

function listing(origins, version, value) {
  const cellsOf = (each) => [
    originLink(each),
    h("span", { class: "muted" }, words(each.kind)),
    each.table ? ["Rolls ", tableLink(each.table)] : each.title,
    each.entries?.toLocaleString("en-US"),
    reports(`${each.kind}:${each.name}`),
  ];
  return section(
    `${amount(origins.length)} tables, sources and pools`,
    `tables version ${version}, which is live`,
    searchedTable({
      name: "Search by id or name",
      value,
      headings: ["Id", "Kind", "Name", "#Entries", ""],
      records: origins,
      textsOf: ({ name, title }) => [name, title],
      cellsOf,
      onsearch: (search) => remember({ search }),
    }),
  );
}

function oneTable({ title, keys, table, is_weighted, entries, materials, used_by }, origin) {
  const { kind, name } = originOf(origin);
  const shown = keys.map(([key, value]) => [key, key === "table" ? tableLink(table) : value]);
  return [
    h(
      "div",
      { class: "title-bar subject" },
      h("h2", {}, name),
      h("span", { class: "muted" }, [words(kind), title].filter(Boolean).join(" · ")),
      reports(origin),
    ),
    h(
      "div",
      { class: "with-aside" },
      h(
        "div",
        { class: "column" },
        entries.length > 0 &&
          section(
            "Entries",
            is_weighted
              ? "a share is of one pick, with every entry eligible and no luck or pity"
              : "each has its own chance",
            entryTable(entries, is_weighted),
          ),
        materials.length > 0 &&
          section("Materials", "picked apart from the entries", entryTable(materials, true)),
        !(entries.length + materials.length) && section("Entries", "", note("It has none.")),
      ),
      h(
        "aside",
        { class: "column" },
        section("Keys", "", keyList(shown) || note("All are at their defaults.")),
        used_by.length > 0 &&
          section(
            "Used by",
            "",
            longTable(["Name", "Kind"], used_by, (each) => [originLink(each), each.kind]),
          ),
      ),
    ),
  ];
}

function entryTable(entries, isWeighted) {
  const largest = entries.reduce((most, { share }) => Math.max(most, share), 0) || 1;
  const headings = [
    "Entry",
    ...(isWeighted ? ["#Weight", "Share"] : []),
    "#Chance",
    "#Count",
    "Conditions and more",
  ];
  const cellsOf = (entry) => [
    [prizeOf(entry), entry.parent && note(["from ", tableLink(entry.parent)])],
    ...(isWeighted
      ? [
          String(entry.weight),
          bar(entry.share / largest, entry.percent, definitionOf(entry.definition).rarity),
        ]
      : []),
    entry.chance,
    entry.definition && [...new Set(entry.count)].map(amount).join("–"),
    h("span", { class: "small muted" }, entry.keys.map((pair) => pair.join(": ")).join(" · ")),
  ];
  const textsOf = ({ definition, table, modifier }) => [
    definition,
    definitionOf(definition).name,
    table,
    modifier || "",
  ];
  const isLong = entries.length > 20;
  return isLong
    ? searchedTable({ name: "Search entries", headings, records: entries, textsOf, cellsOf })
    : longTable(headings, entries, cellsOf);
}

function prizeOf(entry) {
  if (entry.definition) return itemLink({ definition: entry.definition });
  if (entry.table) return ["Table ", tableLink(entry.table)];
  return entry.modifier
    ? h("span", { class: "chip" }, entry.modifier)
    : h("span", { class: "muted" }, "Nothing");
}
