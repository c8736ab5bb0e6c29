// Equipment and hotbars: a slot for each item.

import { tile } from "../art.js";
import { clamp, h, setChildren } from "../dom.js";
import { words } from "../format.js";
import { Panel } from "./panel.js";

export class SlotsPanel extends Panel {
  #caret = 0;
  #slots = new Map();

  constructor(board, owner, container) {
    super(board, owner, container);
    if (container.kind !== "hotbar") return;
    this.addTool("‹", { do: "cycle", hotbar: container.id, backwards: true }, "Previous slot");
    this.addTool("›", { do: "cycle", hotbar: container.id }, "Next slot");
  }

  draw() {
    const { kind, slots, capacity, blocked, active } = this.container;
    const names = kind === "hotbar" ? [...Array(capacity).keys()] : slots;
    this.#slots = new Map(
      names.map((name) => [name, this.#slots.get(name) ?? h("div", { class: "slot", "data-slot": name })]),
    );
    this.elementsFor(this.items, tile);
    for (const [name, element] of this.#slots) {
      element.classList.toggle("blocked", blocked.includes(name));
      element.classList.toggle("active", active === name);
      setChildren(
        element,
        this.elementOf(this.#itemIn(name)),
        h("span", { class: "slot-name" }, captionOf(name)),
      );
    }
    this.show([...this.#slots.values()]);
  }

  spotAt(x, y) {
    const distances = [...this.#slots.values()].map((element) => {
      const { left, top, width, height } = element.getBoundingClientRect();
      return Math.hypot(left + width / 2 - x, top + height / 2 - y);
    });
    this.#caret = distances.indexOf(Math.min(...distances));
    return this.spotAtCaret();
  }

  spotAtCaret() {
    this.#caret = clamp(this.#caret, 0, this.#slots.size - 1);
    const slot = [...this.#slots.keys()][this.#caret];
    const place = `slot ${captionOf(slot)}${this.container.blocked.includes(slot) ? ", blocked" : ""}`;
    return { spot: { slot }, item: this.#itemIn(slot), place };
  }

  step(right, down) {
    const elements = [...this.#slots.values()];
    const columns = elements.filter(({ offsetTop }) => offsetTop === elements[0].offsetTop).length;
    const next = this.#caret + right + down * columns;
    if (elements[next]) this.#caret = next;
  }

  highlight({ spot }) {
    return this.#slots.get(spot.slot);
  }

  #itemIn(slot) {
    return this.items.find((item) => item.at.slot === slot);
  }
}

function captionOf(slot) {
  return typeof slot === "number" ? String(slot + 1) : words(slot);
}
