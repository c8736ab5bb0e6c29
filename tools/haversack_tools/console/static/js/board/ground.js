// The ground, as a map with a label for each drop.

import { itemProperties, label } from "../art.js";
import { button, clamp, h, setVars } from "../dom.js";
import { amount, counted } from "../format.js";
import { route } from "../route.js";
import { MapView } from "./map_view.js";
import { byArrival, Panel } from "./panel.js";

const MOST_DROPS = 200;
const KEY_STEP = 0.05;
// With less of the map than this for each drop, labels give way to icons.
const PIXELS_FOR_A_LABEL = 13000;
// In label sizes, the nearest first.
const NUDGES = [0, 0.5, -0.5, 1, -1]
  .flatMap((right) => [0, 1, -1, 2, -2, 3, -3, 4, -4].map((down) => [right, down]))
  .sort((one, other) => Math.hypot(2 * one[0], one[1]) - Math.hypot(2 * other[0], other[1]));

export class GroundPanel extends Panel {
  view = new MapView(route().parameters.up);
  /** Where the next source dies. */
  site = { left: 0.5, top: 0.5 };

  #drops = [];
  #caret = 0;
  #aimed = { left: 0.5, top: 0.5 };
  #boxes = new Map();
  #marker = h("div", { class: "marker" }, h("span", { class: "plate" }));
  #skull = h("img", { class: "site", src: "skull.svg", alt: "", draggable: "false" });
  #scale = h("span", { class: "scale small muted" });

  constructor(board, owner, container) {
    super(board, owner, container);
    this.tools.append(
      button("−", () => this.#reframe(() => (this.view.width *= 2)), { "aria-label": "Zoom out" }),
      button("+", () => this.#reframe(() => (this.view.width /= 2)), { "aria-label": "Zoom in" }),
      button("Fit", () => this.#reframe(() => this.view.fit(this.#drops.map((drop) => drop.at.point)))),
    );
    new ResizeObserver(() => this.#reframe()).observe(this.surface);
    this.moveSite(this.site);
  }

  detail() {
    const { length } = this.items;
    return length > MOST_DROPS
      ? `the newest ${MOST_DROPS} of ${amount(length)} drops`
      : counted(length, "drop");
  }

  draw() {
    const known = new Set(this.#drops.map((drop) => drop.id));
    this.#drops = byArrival(this.items).slice(-MOST_DROPS);
    const fresh = this.#drops.filter((drop) => !known.has(drop.id));
    const tag = (item, definition) =>
      h("div", { class: "drop", ...itemProperties(item, definition) }, label(item, definition));
    const nothing = !this.#drops.length && h("p", { class: "muted" }, "Nothing lies here.");
    this.show(this.#skull, this.#scale, nothing, this.elementsFor(this.#drops, tag), this.#marker);
    if (!fresh.every((drop) => this.view.shows(drop.at.point))) {
      this.view.fit(this.#drops.map((drop) => drop.at.point));
      this.#boxes.clear();
    }
    this.#layOut();
    if (this.surface.isConnected) this.#scatter(fresh);
  }

  moveSite(place) {
    this.site = place;
    setVars(this.#skull, place);
  }

  /** A place that is well inside the map. */
  somewhere() {
    return { left: 0.2 + 0.6 * Math.random(), top: 0.25 + 0.5 * Math.random() };
  }

  spotAt(x, y, load) {
    const { left, top, width, height } = this.surface.getBoundingClientRect();
    this.#aimed = { left: (x - left) / width, top: (y - top) / height };
    return this.#aim(load ? null : this.itemUnder(x, y));
  }

  spotAtCaret(load) {
    this.#caret = clamp(this.#caret, 0, this.#drops.length - 1);
    return this.#aim(load ? null : this.#drops[this.#caret]);
  }

  step(right, down, load) {
    const { left, top } = this.#aimed;
    if (load)
      this.#aimed = { left: clamp(left + right * KEY_STEP, 0, 1), top: clamp(top + down * KEY_STEP, 0, 1) };
    else this.#caret += right + down;
  }

  highlight({ item }) {
    setVars(this.#marker, this.#aimed);
    return this.elementOf(item) ?? this.#marker;
  }

  #aim(item) {
    return { spot: { point: this.view.toWorld(this.#aimed) }, item };
  }

  #reframe(change) {
    change?.();
    this.#boxes.clear();
    this.#layOut();
  }

  /** A label that would hide another moves aside, and then stays put for as long as its drop does. */
  #layOut() {
    const { clientWidth: width, clientHeight: height } = this.surface;
    if (!width) return;
    this.#scale.textContent = `${amount(Number(this.view.width.toPrecision(3)))} units across`;
    const crowded = this.#drops.length * PIXELS_FOR_A_LABEL > width * height;
    if (crowded !== this.surface.classList.contains("crowded")) this.#boxes.clear();
    this.surface.classList.toggle("crowded", crowded);
    const placeOf = (drop) => JSON.stringify([drop.id, drop.at.point, drop.count]);
    const before = this.#boxes;
    this.#boxes = new Map(
      this.#drops
        .map(placeOf)
        .filter((key) => before.has(key))
        .map((key) => [key, before.get(key)]),
    );
    for (const drop of this.#drops.filter((each) => !before.has(placeOf(each)))) {
      const { offsetWidth: wide, offsetHeight: tall } = this.elementOf(drop);
      const { left, top } = this.view.toMap(drop.at.point);
      const x = this.view.shows(drop.at.point)
        ? clamp(left * width, wide / 2, width - wide / 2)
        : left * width;
      this.#boxes.set(placeOf(drop), this.#clearOfOthers({ x, y: top * height, wide, tall }, width, height));
    }
    for (const drop of this.#drops) {
      const { x, y } = this.#boxes.get(placeOf(drop));
      setVars(this.elementOf(drop), { left: x / width, top: y / height });
    }
  }

  #clearOfOthers(box, width, height) {
    const { wide, tall } = box;
    const others = [...this.#boxes.values()];
    const isInside = ({ x, y }) =>
      x === clamp(x, wide / 2, width - wide / 2) && y === clamp(y, tall / 2, height - tall / 2);
    const isClear = ({ x, y }) =>
      others.every(
        (other) => Math.abs(other.x - x) > (other.wide + wide) / 2 || Math.abs(other.y - y) > tall,
      );
    const nudged = NUDGES.map(([right, down]) => ({
      ...box,
      x: box.x + right * (wide + 2),
      y: box.y + down * (tall + 2),
    }));
    return nudged.find((each) => isInside(each) && isClear(each)) ?? box;
  }

  /** Drops that come together fly out from their middle. */
  #scatter(drops) {
    if (matchMedia("(prefers-reduced-motion)").matches) return;
    const elements = drops.map((drop) => this.elementOf(drop));
    const mean = (side) => elements.reduce((sum, element) => sum + element[side], 0) / elements.length;
    const [x, y] = [mean("offsetLeft"), mean("offsetTop")];
    for (const element of elements) {
      const [right, down] = [x - element.offsetLeft, y - element.offsetTop];
      const frames = [
        { transform: `translate(${right}px, ${down}px)`, opacity: 0 },
        { transform: `translate(${right / 2}px, ${down / 2 - 40}px)`, opacity: 1 },
        { transform: "none" },
      ];
      element.animate(frames, { duration: 450, easing: "ease-out" });
    }
  }
}
