// What every page knows: the visitor's role, and the names in the published catalog.

import { get } from "./api.js";

export const game = { mayChange: false, mayGive: false, catalogVersion: 0, items: new Map(), templates: [] };

/** What the visitor's token cannot do, unless it is a game server's or an admin's. */
export function limitOfRole() {
  return game.mayGive ? "A support token can only give and restore." : "A reader's token can change nothing.";
}

export async function readGame() {
  const [visitor] = await Promise.all([get("visitor"), readCatalog()]);
  game.mayChange = visitor.may_change;
  game.mayGive = visitor.may_give;
}

export async function readCatalog() {
  const content = await get("content");
  game.catalogVersion = content.catalog_version;
  game.items = new Map(content.items.map((item) => [item.id, item]));
  game.templates = content.templates;
}

export function definitionOf(id) {
  return game.items.get(id) ?? { id, name: id, tags: [], rarity: "" };
}

/** Properties for a control that changes something. */
export function changing() {
  return game.mayChange ? {} : { disabled: true, title: limitOfRole() };
}

/** Properties for a control that gives or restores an item. */
export function giving() {
  return game.mayGive ? {} : changing();
}
