// What every page knows: the visitor's role, and the names in the published catalog.

import { get } from "./api.js";
import { route } from "./route.js";

export const game = {
  mayChange: false,
  mayGive: false,
  catalogVersion: 0,
  items: new Map(),
  earlierIds: new Map(),
  templates: [],
};

/** The owners that may be edited, each with the reason. No address can add one, and a reload forgets them. */
export const edited = new Map();

export async function readGame() {
  const [visitor] = await Promise.all([get("visitor"), readCatalog()]);
  game.mayChange = visitor.may_change;
  game.mayGive = visitor.may_give;
  edited.clear();
}

export async function readCatalog() {
  const content = await get("content");
  game.catalogVersion = content.catalog_version;
  game.items = new Map(content.items.map((item) => [item.id, item]));
  game.earlierIds = new Map(content.items.flatMap((item) => item.earlier_ids.map((id) => [id, item])));
  game.templates = content.templates;
}

export function definitionOf(id) {
  const unknown = { id, name: id, tags: [], rarity: "", earlier_ids: [] };
  return game.items.get(id) ?? game.earlierIds.get(id) ?? unknown;
}

/** The items that a typed text stands for: the one with that id, or else all with that name. */
export function definitionsCalled(text) {
  const wanted = text.trim().toLowerCase();
  const exact = game.items.get(text.trim()) ?? game.earlierIds.get(text.trim());
  if (exact) return [exact];
  return [...game.items.values()].filter(({ id, name }) =>
    [id, name].some((each) => each.toLowerCase() === wanted),
  );
}

/** All the ids that these items have had, as a query takes them. */
export function idsOf(definitions) {
  return JSON.stringify(definitions.flatMap(({ id, earlier_ids }) => [id, ...earlier_ids]).slice(0, 100));
}

/** Why the visitor may not do what a game server does, or "". */
export function limitOfRole() {
  if (game.mayChange) return "";
  return game.mayGive ? "A support token cannot play for an owner." : "A reader's token can change nothing.";
}

/** Why the owner on show cannot be edited, or "". */
export function limitOfEditing() {
  return limitOfRole() || (edited.has(route().parameters.owner) ? "" : "Editing is off. Switch it on first.");
}

/** Properties for a control that needs a game server's role, as creating or editing an owner does. */
export function playing() {
  return disabledBy(limitOfRole());
}

/** Properties for a control that edits the owner on show. */
export function editing() {
  return disabledBy(limitOfEditing());
}

/** Properties for a control of support's. */
export function supporting() {
  return disabledBy(!game.mayGive && limitOfRole());
}

function disabledBy(title) {
  return title ? { disabled: true, title } : {};
}
