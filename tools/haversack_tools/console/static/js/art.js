// Draws items, with the game's own icons.

import { h, svg } from "./dom.js";
import { amount, shortAmount } from "./format.js";
import { definitionOf } from "./game.js";

// An icon this much taller than wide would be a sliver in a square, so there it lies aslant.
const SLENDER = 1.9;

/** The item's icon, or else `otherwise`. */
function art(definition, otherwise = h("bdi", { class: "art name-only" }, definition.name)) {
  const { icon } = definitionOf(definition.id);
  if (!icon) return otherwise;
  const image = h("img", {
    class: "art",
    src: icon,
    alt: "",
    loading: "lazy",
    draggable: "false",
    onload: () => image.classList.toggle("slender", image.naturalHeight > SLENDER * image.naturalWidth),
    onerror: () => image.replaceWith(otherwise),
  });
  return image;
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
  const properties = {
    class: ["piece", width === 1 && height > 1 && "upright"],
    vars,
    ...itemProperties(item, definition),
  };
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
    art(definition, h("span", { class: "art dot" })),
    h("bdi", { class: "name" }, definition.name),
    item.count > 1 && h("span", { class: "amount" }, `×${amount(item.count)}`),
    item.unseen && h("span", { class: "badge", title: "Unseen" }),
  );
}

/** A definition at its true size, outside any container. */
export function portrait(definition) {
  const [width, height] = definition.size;
  return piece({ count: 1 }, { ...definition, width, height }, 0);
}
