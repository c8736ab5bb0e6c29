// The fields that say what to roll, and in which context.

import { field, h, valuesOf } from "../dom.js";
import { numberInput } from "../inputs.js";

const GROUPS = { source: "Sources", table: "Tables", pool: "Reward pools" };

export function rollFields(label, origins, { origin, level = 10, tags, luck = 0, quantity = 1 }) {
  const groups = [...Map.groupBy(origins, (each) => each.kind)].map(([kind, members]) => {
    const options = members.map(({ name, title }) => {
      const value = `${kind}:${name}`;
      return h("option", { value, selected: value === origin }, title ? `${name} (${title})` : name);
    });
    return h("optgroup", { label: GROUPS[kind] }, options);
  });
  return [
    field(label, h("select", { name: "origin" }, groups)),
    field("Level", numberInput("level", level)),
    field(
      "Tags",
      h("input", {
        name: "tags",
        value: tags,
        placeholder: "Enemy.Elite, Event.Winter",
        spellcheck: "false",
      }),
    ),
    field("Luck", numberInput("luck", luck, { min: null, step: "any" })),
    field("Quantity", numberInput("quantity", quantity, { min: 0, step: "any" })),
  ];
}

export function rollOf(form) {
  const { origin, level, tags, luck, quantity } = valuesOf(form);
  const [, kind, name] = origin.match(/^(\w+):(.*)$/s);
  return { kind, name, level, tags, luck, quantity };
}
