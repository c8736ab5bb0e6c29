// All that is known of an item, as its tooltip shows it.

import { h } from "./dom.js";
import { amount, fromNow, words } from "./format.js";
import { definitionOf } from "./game.js";
import { keyList } from "./tables.js";

export function card(item, definition) {
  const kind = [words(definition.rarity), `Level ${amount(item.level)}`].filter(Boolean).join(" · ");
  return h(
    "div",
    { class: "card", "data-rarity": definition.rarity },
    h("h3", {}, definition.name),
    h("p", { class: "muted" }, kind),
    keyList(item.attributes, "attributes"),
    keyList(
      facts(item, definition).filter(([, value]) => value),
      "facts",
    ),
    h(
      "ul",
      { class: "conditions" },
      conditions(item, definition).map((text) => text && h("li", {}, text)),
    ),
    h("p", { class: "small muted" }, definition.tags.join(", ")),
    h("code", { class: "small muted" }, item.id),
  );
}

function facts(item, { max_stack, weight, price }) {
  const { point } = item.at;
  return [
    ["Stack", (max_stack > 1 || item.count > 1) && `${amount(item.count)} of ${amount(max_stack)}`],
    ["Weight", weight > 0 && amount(weight * item.count)],
    ["Price", price.map((part) => `${amount(part.amount)} ${definitionOf(part.currency).name}`).join(" + ")],
    ["Lies at", point && [point.x, point.y, point.z].map((part) => part.toFixed(1)).join(", ")],
  ];
}

function conditions(item, definition) {
  const reserved = item.reserved_for.length > 0 && (item.reserved_until_ms || Infinity) > Date.now();
  return [
    item.equipped && "Equipped",
    item.bound ? "Bound" : definition.binds && `Binds on ${definition.binds}`,
    definition.blocks.length > 0 && `Also takes up: ${definition.blocks.map(words).join(", ")}`,
    item.expires_at_ms > 0 && `Expires ${fromNow(item.expires_at_ms)}`,
    item.despawns_at_ms > 0 && `Despawns ${fromNow(item.despawns_at_ms)}`,
    item.move_to && `Moves to ${words(item.move_to)} ${fromNow(item.moves_at_ms)}`,
    reserved && `Reserved for ${item.reserved_for.join(", ")}`,
  ];
}
