// The fields that say what to roll, and in which context.

import { field, h, valuesOf } from "../dom.js";
import { numberInput, originInput, originOf } from "../inputs.js";

export function rollFields(label, origins, { origin, level = 10, tags, luck = 0, quantity = 1 }) {
  return [
    field(label, originInput(origins, origin)),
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
  return { ...originOf(origin), level, tags, luck, quantity };
}
