// What every page knows: the visitor's role, and the names in the published catalog.

import { get } from "./api.js";

export const game = { mayChange: false, catalogVersion: 0, items: new Map(), templates: [] };

export const READ_ONLY = "A reader's token can change nothing.";

export async function readGame() {
  const [visitor] = await Promise.all([get("visitor"), readCatalog()]);
  game.mayChange = visitor.may_change;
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
  return game.mayChange ? {} : { disabled: true, title: READ_ONLY };
}
