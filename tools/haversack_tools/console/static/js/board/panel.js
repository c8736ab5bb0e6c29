// One container on the page. Each kind adds how it draws its items, and how a place in it is aimed at:
//
//   draw()                   after every change
//   spotAt(x, y, load)       the place under the pointer, as { spot, item }; it also moves the caret there
//   spotAtCaret(load)        the same for the keyboard
//   step(right, down, load)  moves the caret
//   highlight(aim, load)     marks the place, and returns its element
//
// `load` is what is held or dragged, or null. `spot` is the part of a move's target that lies inside a container.

import { button, h, setChildren } from "../dom.js";
import { amount, words } from "../format.js";
import { editing } from "../game.js";

export class Panel {
  #drawn = new Map();
  #title = h("h2");
  #detail = h("footer", { class: "muted small" });

  constructor(board, owner, container) {
    this.board = board;
    this.own = owner.id === board.link.player;
    this.tools = h("div", { class: "row tools" });
    this.surface = h("div", { class: ["surface", container.kind], tabindex: 0, role: "application" });
    this.element = h(
      "section",
      { class: ["panel", `holds-${container.kind}`], "data-container": container.id },
      h("header", {}, this.#title, this.tools),
      h("div", { class: "scroller", tabindex: -1 }, this.surface),
      this.#detail,
    );
  }

  update(owner, container) {
    if (owner === this.owner) return;
    Object.assign(this, { owner, container, items: owner.contents.get(container.id) ?? [] });
    const name = nameOf(owner, container);
    this.#title.textContent = name;
    this.surface.ariaLabel = `${name} of ${owner.id}`;
    this.#detail.textContent = this.detail();
    this.draw();
  }

  detail() {
    const { bag, weight, max_weight, max_count, sealed } = this.container;
    const holder = this.owner.containers.find(({ id }) => id === this.owner.items.get(bag)?.at.container);
    const parts = [
      holder && `in ${nameOf(this.owner, holder)}`,
      max_weight && `weight ${amount(weight)} / ${amount(max_weight)}`,
      max_count && `${amount(this.items.reduce((sum, { count }) => sum + count, 0))} / ${amount(max_count)}`,
      sealed && "sealed",
    ];
    return parts.filter(Boolean).join(" · ");
  }

  addTool(label, move, name) {
    if (this.own)
      this.tools.append(
        button(label, () => this.board.hand.play(move), { "aria-label": name, ...editing() }),
      );
  }

  /** An element for each item. One that has not changed keeps its element. */
  elementsFor(items, make) {
    const before = this.#drawn;
    this.#drawn = new Map();
    return items.map((item) => {
      const definition = this.owner.definitions.get(item.definition);
      const old = before.get(item.id);
      const element =
        old?.item === item && old.definition === definition ? old.element : make(item, definition);
      this.#drawn.set(item.id, { item, definition, element });
      return element;
    });
  }

  elementOf(item) {
    return this.#drawn.get(item?.id)?.element;
  }

  /** The item whose element is at a point of the window. */
  itemUnder(x, y) {
    return this.owner.items.get(document.elementFromPoint(x, y)?.closest("[data-item]")?.dataset.item);
  }

  show(...children) {
    setChildren(this.surface, children);
  }
}

function nameOf(owner, container) {
  const bag = owner.items.get(container.bag);
  if (!bag) return words(container.id);
  const part = container.id.split("/").slice(1).join("/");
  return owner.definitions.get(bag.definition).name + (part && `: ${words(part)}`);
}

export function byArrival(items) {
  return items.toSorted((one, other) => one.arrival - other.arrival);
}
