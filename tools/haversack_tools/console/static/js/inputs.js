// The inputs that several forms have.

import { h, newId } from "./dom.js";
import { game } from "./game.js";

export function numberInput(name, value, properties = {}) {
  return h("input", { name, value, type: "number", required: true, min: 1, ...properties });
}

/** A text box that suggests the catalog's items. */
export function definitionInput(properties) {
  const options = [...game.items.values()].map(({ id, name }) => h("option", { value: id }, name));
  const list = h("datalist", { id: newId() }, options);
  return h(
    "div",
    {},
    h("input", { name: "definition", list: list.id, autocomplete: "off", maxlength: 128, ...properties }),
    list,
  );
}
