// An owner as a ticket needs it: one timeline, how the owner stands, and what support can do.

import { get } from "../api.js";
import { field, h, select, valuesOf } from "../dom.js";
import { amount, counted, fromNow, utc } from "../format.js";
import { definitionsCalled, idsOf } from "../game.js";
import { definitionInput } from "../inputs.js";
import { href, remember } from "../route.js";
import { empty, Outlet } from "../states.js";
import { keyList, note, pagedTable, section, titleBar } from "../tables.js";
import { counterButton, freezeButton, giveButton } from "./acts.js";
import { cellsOf, HEADINGS } from "./entries.js";

const SHOWN = [
  ["", "Everything"],
  ["gains", "Gains"],
  ["losses", "Losses"],
  ["changes", "Changes"],
  ["rolls", "Rolls"],
];

export function historyPage(parameters, signal) {
  const { owner } = parameters;
  const moment = (name) => h("input", { name, type: "datetime-local", value: parameters[name] });
  const form = h(
    "form",
    { class: "panel filters", onsubmit: filter, onchange: filter },
    field("Show", select("show", SHOWN, parameters.show)),
    field("Item", definitionInput({ value: parameters.definition, placeholder: "Any name or id" })),
    field("From (UTC)", moment("since")),
    field("Until (UTC)", moment("until")),
    h("button", { hidden: true }),
  );
  const [rows, standing, counters] = [new Outlet(), new Outlet(), new Outlet()];
  let shown = JSON.stringify(valuesOf(form));

  function filter(event) {
    event.preventDefault();
    // Leaving a field after its choice was made must not redraw the row that is being clicked.
    if (event.type === "change" && shown === JSON.stringify(valuesOf(form))) return;
    shown = JSON.stringify(valuesOf(form));
    remember(valuesOf(form));
    rows.show(() => timeline(owner, valuesOf(form)));
  }

  function refresh() {
    rows.show(() => timeline(owner, valuesOf(form)));
    standing.show(() => standingOf(owner));
    counters.show(() => countersOf(owner));
  }

  addEventListener("acted", refresh, { signal });
  refresh();
  return [
    titleBar(owner),
    h(
      "div",
      { class: "with-aside" },
      h("div", { class: "column" }, form, rows.element),
      h("aside", { class: "column" }, standing.element, counters.element),
    ),
  ];
}

async function timeline(owner, { show, definition, since, until }) {
  const called = definitionsCalled(definition);
  // An id that the catalog has forgotten may still be in the history.
  const definitions =
    definition.trim() && (called.length ? idsOf(called) : JSON.stringify([definition.trim()]));
  const [since_ms, until_ms] = [since, until].map((text) => text && Math.max(1, Date.parse(`${text}Z`)));
  const read = (after) =>
    get("timeline", { owner, show, definitions, since_ms, until_ms, after: after && JSON.stringify(after) });
  const rows = await pagedTable(HEADINGS, read, (row) => cellsOf(row, owner), "timeline");
  if (rows) return section("Timeline", "newest first; moves inside an owner are not recorded", rows);
  if (definitions && !called.length)
    return empty(`No item is called “${definition}”`, "Choose one from the list.");
  if (show || definition || since || until) return empty("No entry matches", "Widen the filters.");
  return empty(`“${owner}” has no history`, "Nothing was gained, lost or rolled under that id.");
}

async function standingOf(owner) {
  const { template, stacks, containers, expires_at_ms, frozen, ended_at_ms } = await get("standing", {
    owner,
  });
  if (!template)
    return section(
      "Owner",
      "",
      note(ended_at_ms ? `It ended at ${utc(ended_at_ms)} UTC.` : "It does not exist."),
    );
  const facts = [
    ["Template", template],
    ["Holds", h("a", { href: href("inventory") }, counted(stacks, "stack"))],
    expires_at_ms > 0 && ["Vanishes", fromNow(expires_at_ms)],
  ];
  return section(
    "Owner",
    "",
    h(
      "div",
      { class: "stack" },
      frozen && h("p", { class: "banner bad" }, `Frozen: ${frozen}`),
      keyList(facts.filter(Boolean)),
      h("div", { class: "row" }, giveButton(owner, containers), freezeButton(owner, Boolean(frozen))),
    ),
  );
}

async function countersOf(owner) {
  const { counters, others } = await get("counters", { owner });
  const names = [...counters.map(({ name }) => name), ...others];
  if (!names.length) return null;
  const rows = counters.map(({ name, count, meaning }) => [[name, note(meaning)], amount(count)]);
  return section(
    "Pity, limits and boxes",
    "",
    h(
      "div",
      { class: "stack" },
      keyList(rows, "key-list counters") || note("All are at 0."),
      h("div", {}, counterButton(owner, names)),
    ),
  );
}
