// The inputs that several forms have.

import { label } from "./art.js";
import { button, field, h, select } from "./dom.js";
import { amount } from "./format.js";
import { definitionsCalled, game } from "./game.js";
import { hint, picker } from "./picker.js";
import { matching } from "./search.js";

const MOST_SUGGESTED = 40;
const PERIODS = [7, 30, 90, 365].map((days) => [String(days), `Last ${days} days`]);

export function textInput(name, properties = {}) {
  return h("input", { name, maxlength: 128, autocomplete: "off", ...properties });
}

/** A box for the reason of an act, which must be more than spaces. */
export function reasonInput(properties = {}) {
  return textInput("reason", { required: true, maxlength: 256, pattern: ".*\\S.*", ...properties });
}

export function numberInput(name, value, properties = {}) {
  return h("input", { name, value, type: "number", required: true, min: 1, ...properties });
}

export function periodInput(days = "30", properties = {}) {
  return select("days", PERIODS, days, properties);
}

export function itemOptions(text) {
  return matching([...game.items.values()], text, ({ id, name }) => [id, name])
    .slice(0, MOST_SUGGESTED + 1)
    .map(({ id, name }) => ({
      id,
      content: [label({ definition: id }), hint(id)],
      // Its name, unless that would stand for another item too.
      get text() {
        return definitionsCalled(name).every((each) => each.id === id) ? name : id;
      },
    }));
}

/** A box for an item of the catalog, which takes its name or its id. */
export function definitionInput(properties) {
  return picker({ name: "definition", suggest: (text) => suggestions(itemOptions(text)), ...properties });
}

/** The id of the one item that was typed. */
function typedDefinition(text) {
  const [first, ...others] = definitionsCalled(text);
  if (!first) throw new Error(`No item is called “${text}”.`);
  if (others.length)
    throw new Error(`${amount(others.length + 1)} items are called “${text}”. Choose one from the list.`);
  return first.id;
}

/** A box for a table, a source or a pool. The form gets `origin`, such as "table:gems". */
export function originInput(origins, chosen) {
  const keyOf = ({ kind, name }) => `${kind}:${name}`;
  let current = origins.find((each) => keyOf(each) === chosen) ?? origins[0];
  const stored = h("input", { type: "hidden", name: "origin", value: keyOf(current) });
  const optionOf = (origin) => ({
    origin,
    text: origin.name,
    content: [h("bdi", {}, origin.name), hint([origin.title, origin.kind].filter(Boolean).join(" · "))],
  });
  const found = (text) => matching(origins, text, ({ name, title }) => [name, title]);
  const box = picker({
    value: current.name,
    placeholder: "Search",
    suggest: (text) =>
      suggestions(
        found(text)
          .slice(0, MOST_SUGGESTED + 1)
          .map(optionOf),
      ),
    choose(option) {
      current = option?.origin ?? current;
      stored.value = keyOf(current);
    },
  });
  // So that the box never names another table than the one in use.
  box.addEventListener("focusout", ({ target }) => {
    target.value = current.name;
  });
  box.append(stored);
  return box;
}

export function originOf(text) {
  const [, kind, name] = text.match(/^(\w+):(.*)$/s) ?? [];
  return { kind, name };
}

function suggestions(options) {
  const note = options.length > MOST_SUGGESTED ? "There are more. Keep typing." : "";
  return { options: options.slice(0, MOST_SUGGESTED), note: options.length ? note : "Nothing matches." };
}

/** Rows of items to give. `read` returns them, or throws at one that names no item. */
export function giftInput() {
  const rows = h("div", { class: "stack" });

  function addRow() {
    const remove = () => {
      row.remove();
      rows.dispatchEvent(new Event("input", { bubbles: true }));
    };
    const row = h(
      "div",
      { class: "gift" },
      field("Item", definitionInput({ required: true })),
      field("Count", numberInput("count", 1)),
      field("Level", numberInput("level", 1)),
      h(
        "details",
        {},
        h("summary", {}, "Attributes and binding"),
        field(
          "Attributes, one on each line",
          h("textarea", { name: "attributes", rows: 2, placeholder: "durability=40" }),
        ),
        h("label", { class: "row" }, h("input", { type: "checkbox", name: "bound" }), "Bound to its owner"),
      ),
      rows.children.length > 0 && button("Remove", remove, { class: "quiet" }),
    );
    rows.append(row);
    return row;
  }

  function read() {
    return [...rows.children].map((row) => {
      const input = (name) => row.querySelector(`[name=${name}]`);
      const [count, level, attributes] = ["count", "level", "attributes"].map((name) => input(name).value);
      const definition = typedDefinition(input("definition").value);
      return {
        definition,
        count: Number(count),
        level: Number(level),
        attributes,
        bound: input("bound").checked,
      };
    });
  }

  addRow();
  const more = button("+ Another item", () => addRow().querySelector("input").focus(), { class: "quiet" });
  return { element: h("div", { class: "stack close" }, rows, more), read };
}
