// A grid, in which items cover cells.

import { piece, silhouette, sizeOf } from "../art.js";
import { clamp, h, setChildren, setVars } from "../dom.js";
import { Panel } from "./panel.js";

const ONE_CELL = { width: 1, height: 1 };

export class GridPanel extends Panel {
  #caret = { x: 0, y: 0 };
  #marker = h("div", { class: "marker" });

  constructor(board, owner, container) {
    super(board, owner, container);
    this.addTool("Sort", { do: "sort", container: container.id });
  }

  draw() {
    setVars(this.surface, { columns: this.container.width, rows: this.container.height });
    const pieces = this.elementsFor(this.items, (item, definition) => {
      const { x, y, rotation } = item.at.cell;
      const element = piece(item, definition, rotation);
      setVars(element, { x, y });
      return element;
    });
    this.show(pieces, this.#marker);
  }

  spotAt(x, y, load) {
    const { left, top, width } = this.surface.getBoundingClientRect();
    const side = width / this.container.width;
    const size = this.#sizeOf(load);
    // A load hangs from the pointer by its centre.
    this.#caret = {
      x: Math.round((x - left) / side - size.width / 2),
      y: Math.round((y - top) / side - size.height / 2),
    };
    return this.spotAtCaret(load);
  }

  spotAtCaret(load) {
    const size = this.#sizeOf(load);
    const x = clamp(this.#caret.x, 0, this.container.width - size.width);
    const y = clamp(this.#caret.y, 0, this.container.height - size.height);
    const cell = { x, y, rotation: load?.rotation ?? 0 };
    return { spot: { cell }, item: load ? null : this.#itemAt(x, y), place: `column ${x + 1}, row ${y + 1}` };
  }

  step(right, down, load) {
    const { x, y } = this.spotAtCaret(load).spot.cell;
    this.#caret = { x: x + right, y: y + down };
  }

  /** So that an item that is lifted from the keyboard starts out where it lay. */
  moveCaretTo(item) {
    this.#caret = item.at.cell;
  }

  highlight({ spot }, load) {
    setVars(this.#marker, { x: spot.cell.x, y: spot.cell.y, ...this.#sizeOf(load) });
    setChildren(this.#marker, silhouette(load?.definition ?? ONE_CELL, load?.rotation ?? 0));
    return this.#marker;
  }

  #sizeOf(load) {
    return load ? sizeOf(load.definition, load.rotation) : ONE_CELL;
  }

  #itemAt(x, y) {
    return this.items.find(({ definition: id, at: { cell } }) => {
      const definition = this.owner.definitions.get(id);
      const [column, row] = [x - cell.x, y - cell.y];
      const { width, height } = sizeOf(definition, cell.rotation);
      if (column < 0 || row < 0 || column >= width || row >= height) return false;
      return definition.cells?.[cell.rotation].some((each) => each[0] === column && each[1] === row) ?? true;
    });
  }
}
