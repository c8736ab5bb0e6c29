// The part of the world that a map shows, from above. A place on the map is two fractions, from its top left.

const AXES = { x: ["y", "z"], y: ["x", "z"], z: ["x", "y"] };
const USUAL_WIDTH = 900;
const ASPECT = 3 / 2;
const MARGIN = 1.4;

export class MapView {
  width = USUAL_WIDTH;
  #centre = { x: 0, y: 0, z: 0 };

  /** `up` is the axis that points up in the game's world. */
  constructor(up) {
    this.up = Object.hasOwn(AXES, up) ? up : "z";
  }

  toMap(point) {
    const [across, down] = AXES[this.up].map((axis) => (point[axis] - this.#centre[axis]) / this.width);
    return { left: 0.5 + across, top: 0.5 + down * ASPECT };
  }

  toWorld({ left, top }) {
    const [across, down] = AXES[this.up];
    const point = { ...this.#centre };
    point[across] += (left - 0.5) * this.width;
    point[down] += ((top - 0.5) * this.width) / ASPECT;
    return point;
  }

  shows(point) {
    return Object.values(this.toMap(point)).every((fraction) => fraction >= 0 && fraction <= 1);
  }

  fit(points) {
    if (!points.length) return;
    const extent = {};
    for (const axis of Object.keys(AXES)) {
      const values = points.map((point) => point[axis]);
      const [least, most] = [Math.min(...values), Math.max(...values)];
      this.#centre[axis] = (least + most) / 2;
      extent[axis] = most - least;
    }
    const [across, down] = AXES[this.up];
    this.width = Math.max(USUAL_WIDTH, MARGIN * extent[across], MARGIN * ASPECT * extent[down]);
  }
}
