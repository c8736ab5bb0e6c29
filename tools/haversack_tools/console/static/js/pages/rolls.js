// A roll log, with replay.

import { get } from "../api.js";
import { label } from "../art.js";
import { button, h, setChildren } from "../dom.js";
import { words } from "../format.js";
import { empty, Outlet } from "../states.js";
import { ownerLink, pagedTable, section, time } from "../tables.js";
import { toast } from "../toasts.js";
import { lootBar } from "./loot_bar.js";

const HEADINGS = ["Time (UTC)", "Roll", "For", "Status", "Result", "Seed", "Replay"];

export function rollsPage({ owner }) {
  const log = new Outlet();
  log.show(async () => {
    const rows = await pagedTable(
      HEADINGS,
      (after) => get("rolls", { owner, after }),
      (roll) => cells(owner, roll),
    );
    if (!rows) return empty(`The log of “${owner}” has no rolls`, "Drops and grants appear here.");
    return section(`Rolls of ${owner}`, "newest first", rows);
  });
  return [lootBar("rolls"), log.element];
}

function cells(owner, roll) {
  const verdict = h("div", { role: "status" });
  const replay = async () => {
    try {
      const { matches, loot } = await get("replay", { owner, roll: roll.id });
      const chip = h(
        "span",
        { class: ["chip", matches ? "good" : "bad"] },
        matches ? "Replay matches" : "Replay differs",
      );
      setChildren(verdict, h("div", { class: "replayed" }, chip, h("div", { class: "row" }, lootOf(loot))));
    } catch (failure) {
      toast(failure.message, "bad", failure.reason);
    }
  };
  const shown = ["delivered", "in_doubt", "dismissed"].includes(roll.status);
  return [
    time(roll.time_ms),
    [
      h("div", {}, words(roll.kind), roll.origin && ` of ${roll.origin}, level ${roll.level}`),
      h("code", { class: "small muted" }, roll.id),
      roll.note && h("div", { class: "small muted" }, h("q", {}, roll.note)),
    ],
    ownerLink(roll.receiver),
    h("span", { class: ["chip", roll.status !== "delivered" && "bad"] }, words(roll.status)),
    [
      h("div", { class: "row" }, shown && lootOf(roll.loot)),
      verdict,
      h("div", { class: "small muted" }, roll.refusal),
    ],
    roll.seed && [
      h("code", { class: "small" }, roll.seed),
      h("div", { class: "small muted" }, `tables version ${roll.tables_version}`),
    ],
    roll.seed && button("Replay", replay),
  ];
}

function lootOf(loot) {
  return loot.length ? loot.map((item) => label(item)) : h("span", { class: "muted" }, "Nothing");
}
