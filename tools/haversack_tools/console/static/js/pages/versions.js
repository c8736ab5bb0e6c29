// Each publish, and the difference between the content after any two.

import { get } from "../api.js";
import { h, valuesOf } from "../dom.js";
import { words } from "../format.js";
import { remember } from "../route.js";
import { empty, Outlet } from "../states.js";
import { itemLink, longTable, note, originLink, searchedTable, section, time } from "../tables.js";
import { contentBar } from "./bars.js";

const TONES = { adds: "good", removes: "bad", retires: "bad" };
// A pack's catalog and tables are published one after the other.
const TOGETHER_MS = 30_000;

export function versionsPage(parameters) {
  const page = new Outlet();
  page.show(async () => {
    const { versions } = await get("versions");
    return versions.length
      ? explorer(versions, parameters)
      : empty("Nothing is published yet", "Send a pack with `haversack publish`.");
  });
  return [contentBar("versions"), page.element];
}

function keyOf(version) {
  return version ? `${version.catalog}.${version.tables}` : "0.0";
}

function explorer(versions, parameters) {
  const [latest, before] = versions;
  const isPair =
    before?.part === "catalog" && latest.part === "tables" && latest.time_ms - before.time_ms < TOGETHER_MS;
  const chosen = {
    from: parameters.from ?? keyOf(versions[isPair ? 2 : 1]),
    to: parameters.to ?? keyOf(latest),
  };
  const radio = (name, each) =>
    h("input", {
      type: "radio",
      name,
      value: keyOf(each),
      checked: keyOf(each) === chosen[name],
      "aria-label": `${words(name)} ${each.part} ${each[each.part]}`,
    });
  const cellsOf = (each) => [
    radio("from", each),
    radio("to", each),
    [
      `${words(each.part)} ${each[each.part]} `,
      each[each.part] === latest[each.part] && h("span", { class: "chip good" }, "Live"),
    ],
    each.time_ms ? time(each.time_ms) : "not recorded",
    each.by,
    [each.note, each.origin && note(each.origin)],
  ];
  const form = h(
    "form",
    { class: "limited short", onchange: compare },
    longTable(["From", "To", "Version", "Time (UTC)", "By", "Why"], versions, cellsOf, "versions"),
  );
  const answer = new Outlet();

  function compare() {
    remember(Object.assign(chosen, valuesOf(form)));
    const [[old_catalog, old_tables], [new_catalog, new_tables]] = [chosen.from, chosen.to].map((key) =>
      key.split("."),
    );
    const span = `catalog ${old_catalog} → ${new_catalog} · tables ${old_tables} → ${new_tables}`;
    answer.show(async () =>
      difference(await get("difference", { old_catalog, old_tables, new_catalog, new_tables }), span),
    );
  }

  compare();
  return [section("Publishes", "choose any two, to compare what was live after each", form), answer.element];
}

function move([before, after]) {
  if (before === after) return h("span", { class: "muted" }, after);
  return [h("del", {}, before || "none"), " → ", h("ins", {}, after || "none")];
}

function difference({ changes, effects, loops, odds }, span) {
  if (!changes.length && !odds.length) return empty("They are the same", span);
  const subject = ({ kind, name }) => (kind === "item" ? itemLink({ definition: name }) : h("bdi", {}, name));
  const changeCells = (each) => [
    [h("span", { class: ["chip", TONES[each.verb]] }, words(each.verb)), ` ${each.kind}`],
    subject(each),
    [
      each.keys.map(([path, ...pair]) =>
        h("div", {}, h("code", { class: "small muted" }, path), " ", move(pair)),
      ),
      each.whole && note(each.whole),
    ],
  ];
  const oddsCells = (each) => [
    [originLink(each), h("span", { class: "muted small" }, ` ${each.kind}`)],
    itemLink({ definition: each.outcome }),
    each.terms ? move(each.terms) : h("span", { class: "muted" }, each.context),
    each.chance && move(each.chance),
    each.mean && move(each.mean),
  ];
  return [
    loops.map((loop) => h("p", { class: "banner bad" }, `A new loop: ${loop}`)),
    section(
      "Changes",
      span,
      searchedTable({
        name: "Search changes",
        headings: ["Change", "Of", "Keys"],
        records: changes,
        cellsOf: changeCells,
        textsOf: ({ verb, kind, name }) => [name, verb, kind],
        kind: "changes",
      }),
    ),
    effects.length > 0 &&
      section(
        "What players own",
        "",
        longTable(["Of", "What happens"], effects, (each) => [subject(each), each.text]),
      ),
    odds.length > 0 &&
      section(
        "Odds",
        "each where it moves most",
        searchedTable({
          name: "Search odds",
          headings: ["Table", "Item", "At", "#At least one", "#Mean count"],
          records: odds,
          cellsOf: oddsCells,
          textsOf: ({ name, outcome }) => [name, outcome],
        }),
      ),
  ];
}
