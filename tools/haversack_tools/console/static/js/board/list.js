// A list, in which items have no position: a wallet, mail, overflow.

import { itemProperties, label } from "../art.js";
import { clamp, h } from "../dom.js";
import { byArrival, Panel } from "./panel.js";

export class ListPanel extends Panel {
  #caret = 0;
  #rows = [];

  detail() {
    const { capacity } = this.container;
    return [super.detail(), capacity && `${this.items.length} of ${capacity} stacks`]
      .filter(Boolean)
      .join(" · ");
  }

  draw() {
    this.#rows = byArrival(this.items);
    const line = (item, definition) =>
      h("div", { class: "line", ...itemProperties(item, definition) }, label(item, definition));
    this.show(this.#rows.length ? this.elementsFor(this.#rows, line) : h("p", { class: "muted" }, "Empty"));
  }

  spotAt(x, y) {
    const item = this.itemUnder(x, y);
    if (item) this.#caret = this.#rows.indexOf(item);
    return { spot: {}, item };
  }

  spotAtCaret() {
    this.#caret = clamp(this.#caret, 0, this.#rows.length - 1);
    return { spot: {}, item: this.#rows[this.#caret] };
  }

  step(right, down) {
    this.#caret += right + down;
  }

  highlight({ item }, load) {
    return (!load && this.elementOf(item)) || this.surface;
  }
}
