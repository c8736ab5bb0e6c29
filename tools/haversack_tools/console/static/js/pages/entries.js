// History entries, rolls and changes of pity, as the rows of a table.

import { get } from "../api.js";
import { label } from "../art.js";
import { button, h, setChildren } from "../dom.js";
import { amount, words } from "../format.js";
import { href } from "../route.js";
import { itemLink, originLink, ownerLink, time } from "../tables.js";
import { reportFailedRead } from "../toasts.js";
import { details, restoreButton, settleButton } from "./acts.js";

export const HEADINGS = ["Time (UTC)", "Event", "Item", "Cause", "#Actions"];
export const HEADINGS_WITH_OWNER = HEADINGS.toSpliced(1, 0, "Owner");

const PREPOSITIONS = { received: "from", given: "to" };

export function cellsOf(row, owner) {
  const cells = { entry: entryCells, roll: rollCells, pity: pityCells }[row.type](row, owner);
  return [time(row.time_ms), ...cells];
}

export function cellsWithOwner(entry) {
  return cellsOf(entry).toSpliced(1, 0, ownerLink(entry.owner));
}

function small(...content) {
  return h("div", { class: "small muted" }, content);
}

function cause(what, { caller, note }) {
  return [[words(what), caller && `by ${caller}`].filter(Boolean).join(" "), note && small(h("q", {}, note))];
}

function entryCells(entry) {
  const { item } = entry;
  const preposition = PREPOSITIONS[entry.kind];
  const trail = h(
    "a",
    { href: href("trail", { owner: entry.owner, item: item.id }), title: item.id },
    "Trail",
  );
  const restore = entry.restored ? h("span", { class: "chip good" }, "Restored") : restoreButton(entry);
  return [
    [
      h("span", { class: ["event", entry.kind] }, entry.sold ? "Sold" : words(entry.kind)),
      preposition && [` ${preposition} `, ownerLink(entry.counterparty)],
      small(entry.change),
    ],
    item.definition && [itemLink(item), small(details(item))],
    cause(entry.operation, entry),
    h("div", { class: "row actions" }, entry.lost && restore, item.id && trail),
  ];
}

function rollCells(roll, owner) {
  const verdict = h("div", { role: "status" });

  async function replay() {
    try {
      const { matches, loot } = await get("replay", { owner, roll: roll.id });
      const chip = h(
        "span",
        { class: ["chip", matches ? "good" : "bad"] },
        `Replay ${matches ? "matches" : "differs"}`,
      );
      const facts = small(`Roll ${roll.id}, seed ${roll.seed}, tables version ${roll.tables_version}`);
      setChildren(
        verdict,
        h("div", { class: "replayed" }, chip, h("div", { class: "row" }, lootOf(loot)), facts),
      );
    } catch (failure) {
      reportFailedRead(failure);
    }
  }

  const isShown = ["delivered", "in_doubt", "dismissed"].includes(roll.status);
  const price =
    roll.price.length > 0 &&
    small(
      "for ",
      roll.price.map((each) => [label(each), " "]),
    );
  return [
    [
      h("span", { class: "event roll", title: roll.id }, words(roll.kind)),
      roll.origin && [" of ", originLink({ kind: roll.origin_kind, name: roll.origin })],
      roll.status !== "delivered" && [" ", h("span", { class: "chip bad" }, words(roll.status))],
      small(
        roll.origin && `level ${roll.level} `,
        roll.receiver !== owner && ["in ", ownerLink(roll.receiver)],
      ),
    ],
    [
      h("div", { class: "row" }, isShown && lootOf(roll.loot, roll.modifiers)),
      price,
      small(roll.refusal),
      verdict,
    ],
    [cause("roll", roll), roll.settlement && h("div", {}, cause("settled", roll.settlement))],
    h(
      "div",
      { class: "row actions" },
      roll.status === "in_doubt" && settleButton(owner, roll.id),
      roll.seed && button("Replay", replay, { class: "quiet" }),
    ),
  ];
}

function lootOf(loot, modifiers = []) {
  const won = [
    ...loot.map((item) => itemLink(item)),
    ...modifiers.map((name) => h("span", { class: "chip" }, name)),
  ];
  return won.length ? won : h("span", { class: "muted" }, "Nothing");
}

function pityCells(change) {
  const moves = change.counters.map(([name, before, after]) =>
    h("div", {}, `${name}: ${amount(before)} → ${amount(after)}`),
  );
  return [h("span", { class: "event roll" }, "Counter set"), moves, cause("", change), ""];
}
