// Draws items. The game's own icons are out of reach, so an icon is chosen by the words in an item's id and tags.

import { h, svg } from "./dom.js";
import { amount, shortAmount } from "./format.js";
import { definitionOf } from "./game.js";

const STEEL = "#c3ccd9";

// The first row with one of the item's words wins, so the particular comes before the general.
const ICONS = [
  ["pouch", "pouch purse sack"],
  ["bag", "bag backpack satchel"],
  ["dagger", "dagger knife", STEEL],
  ["bow", "bow crossbow longbow"],
  ["scythe", "scythe polearm halberd", STEEL],
  ["pick", "pick pickaxe", STEEL],
  ["axe", "axe hatchet", STEEL],
  ["hammer", "hammer mace club", STEEL],
  ["staff", "staff wand spear"],
  ["gun", "gun pistol rifle firearm", STEEL],
  ["sword", "sword blade weapon", STEEL],
  ["arrow", "arrow bolt ammo"],
  ["shield", "shield", STEEL],
  ["crown", "crown circlet"],
  ["helm", "head helm helmet hat", STEEL],
  ["boots", "boots feet shoes"],
  ["armor", "armor armour body", STEEL],
  ["ring", "ring amulet jewelry"],
  ["potion", "potion flask elixir jar"],
  ["scroll", "scroll book map recipe"],
  ["food", "food bread"],
  ["torch", "torch light"],
  ["key", "key"],
  ["orb", "orb pearl core essence"],
  ["coin", "currency coin token gold", "#e6b84e"],
  ["gem", "gem jewel"],
  ["herb", "herb plant leaf", "#6fb86a"],
  ["bone", "bone"],
  ["crystal", "crystal fragment shard"],
  ["ore", "ore stone rock"],
  ["ingot", "ingot metal bar", STEEL],
  ["cloth", "cloth fabric hide"],
  ["dust", "dust powder reagent", "#a79fb8"],
].map(([icon, names, tint]) => ({ icon, names: names.split(" "), tint }));

// These would be slivers in a square, so there they lie aslant.
const SLENDER = ["sword", "dagger", "staff", "hammer", "arrow", "torch"];

const TINTS = Object.entries({
  "#dd4a52": "health red garnet ruby blood",
  "#4f86ee": "mana blue sapphire water",
  "#4fc08a": "jade green emerald poison",
  "#f08a3c": "ember fire flame",
  "#9fdcf2": "frost ice wisp",
  "#dcd6f5": "moon pearl opal",
  "#f0cb62": "gold golden legendary",
  "#b5805e": "rusty copper bronze",
  "#9a683c": "wood wooden leather",
  "#e4dcc6": "bone",
  [STEEL]: "iron steel silver",
}).map(([tint, names]) => ({ tint, names: names.split(" ") }));

export function icon(name, properties = {}) {
  return svg("svg", { "aria-hidden": "true", ...properties }, svg("use", { href: `icons.svg#${name}` }));
}

export function art(definition) {
  const own = new Set(
    [definition.id, ...definition.tags]
      .join(" ")
      .toLowerCase()
      .split(/[^a-z]+/),
  );
  const suits = ({ names }) => names.some((name) => own.has(name));
  const match = ICONS.find(suits);
  const vars = { tint: TINTS.find(suits)?.tint ?? match?.tint ?? hueOf(definition.id) };
  if (match) return icon(match.icon, { class: ["art", SLENDER.includes(match.icon) && "slender"], vars });
  return h("span", { class: "art initials", "aria-hidden": "true", vars }, initials(definition.name));
}

function hueOf(id) {
  const hash = [...id].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 360, 0);
  return `hsl(${hash} 55% 66%)`;
}

function initials(name) {
  return (name.match(/[\p{L}\p{N}]+/gu) ?? ["?"])
    .slice(0, 2)
    .map((word) => [...word][0])
    .join("");
}

export function sizeOf(definition, rotation) {
  const { width, height } = definition;
  return rotation % 2 ? { width: height, height: width } : { width, height };
}

/** The outline of an item's cells, to fill a box of its size. */
export function silhouette(definition, rotation) {
  const { width, height } = sizeOf(definition, rotation);
  const cells = definition.cells?.[rotation];
  if (!cells) return h("span", { class: "plate" });
  const covered = new Set(cells.map(String));
  const edge = (x, y, path) => (covered.has(`${x},${y}`) ? "" : path);
  const edges = cells.flatMap(([x, y]) => [
    edge(x, y - 1, `M${x} ${y}h1`),
    edge(x, y + 1, `M${x} ${y + 1}h1`),
    edge(x - 1, y, `M${x} ${y}v1`),
    edge(x + 1, y, `M${x + 1} ${y}v1`),
  ]);
  return svg(
    "svg",
    { class: "shape", viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none" },
    svg("path", { class: "area", d: cells.map(([x, y]) => `M${x} ${y}h1v1h-1z`).join("") }),
    svg("path", { class: "edge", d: edges.join("") }),
  );
}

function badges(item) {
  return [
    item.count > 1 && h("span", { class: "count" }, shortAmount(item.count)),
    item.unseen && h("span", { class: "badge", title: "Unseen" }),
  ];
}

export function spoken(item, definition) {
  return `${definition.name}${item.count > 1 ? ` ×${amount(item.count)}` : ""}${item.unseen ? ", unseen" : ""}`;
}

export function itemProperties(item, definition) {
  return {
    role: "img",
    "aria-label": spoken(item, definition),
    "data-item": item.id,
    "data-rarity": definition.rarity,
  };
}

/** At its true size and shape. */
export function piece(item, definition, rotation) {
  const { width, height } = sizeOf(definition, rotation);
  const cells = definition.cells?.[rotation] ?? [
    [width - 1, 0],
    [width - 1, height - 1],
  ];
  const gapAtEndOf = (row) => width - 1 - Math.max(...cells.filter(([, y]) => y === row).map(([x]) => x));
  const vars = {
    width,
    height,
    turns: rotation,
    "art-width": definition.width,
    "art-height": definition.height,
    "top-gap": gapAtEndOf(0),
    "bottom-gap": gapAtEndOf(height - 1),
  };
  const properties = { class: "piece", vars, ...itemProperties(item, definition) };
  return h("div", properties, silhouette(definition, rotation), art(definition), badges(item));
}

/** Fills a slot. */
export function tile(item, definition) {
  const properties = { class: "tile", ...itemProperties(item, definition) };
  return h("div", properties, h("span", { class: "plate" }), art(definition), badges(item));
}

/** An icon and a name, for lists and tables. */
export function label(item, definition = definitionOf(item.definition)) {
  return h(
    "span",
    { class: "label", "data-rarity": definition.rarity },
    art(definition),
    h("bdi", { class: "name" }, definition.name),
    item.count > 1 && h("span", { class: "amount" }, `×${amount(item.count)}`),
    item.unseen && h("span", { class: "badge", title: "Unseen" }),
  );
}
