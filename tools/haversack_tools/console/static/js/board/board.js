// The containers of the owners that a tab follows, kept in step with its link.

import { h, setChildren } from "../dom.js";
import { Link } from "../link.js";
import { go, route } from "../route.js";
import { failed, loading } from "../states.js";
import { bindControls } from "./controls.js";
import { GridPanel } from "./grid.js";
import { GroundPanel } from "./ground.js";
import { Hand } from "./hand.js";
import { ListPanel } from "./list.js";
import { SlotsPanel } from "./slots.js";

const PANELS = { grid: GridPanel, equipment: SlotsPanel, hotbar: SlotsPanel, ground: GroundPanel };

export class Board {
  element = h("div", { class: "board" });
  #banner = h("div", { class: "banner", role: "status" });
  #panels = new Map();

  /** `layOut` returns the page's content. It is called after every change, once the owners have been read. */
  constructor({ owner, zone, beside }, signal, layOut) {
    this.link = new Link(owner, [zone, beside], signal);
    this.hand = new Hand(this, signal);
    this.zone = zone;
    bindControls(this, signal);
    this.link.addEventListener("change", () => this.#draw(layOut));
    // If this fails, the banner already says why.
    addEventListener("focus", () => this.link.send({ do: "read_catalog" }).catch(() => {}), { signal });
    setChildren(this.element, loading());
  }

  get player() {
    return this.link.owners.get(this.link.player);
  }

  /** The zone's map, if it is on show. */
  get ground() {
    const isMap = (panel) => panel instanceof GroundPanel && panel.owner.id === this.zone;
    return [...this.#panels.values()].find(isMap);
  }

  /** The elements of those of an owner's containers that are `wanted`. */
  panels(owner, wanted = () => true) {
    return owner.containers.filter(wanted).map((container) => {
      const key = JSON.stringify([owner.id, container.id, container.kind]);
      if (!this.#panels.has(key))
        this.#panels.set(key, new (PANELS[container.kind] ?? ListPanel)(this, owner, container));
      this.#panels.get(key).update(owner, container);
      return this.#panels.get(key).element;
    });
  }

  panelOf(element) {
    const surface = element?.closest(".surface");
    return [...this.#panels.values()].find((panel) => panel.surface === surface);
  }

  #draw(layOut) {
    const { status, owners, failure } = this.link;
    this.element.dataset.status = status;
    if (status === "failed") {
      // A neighbour's id may be what was refused.
      setChildren(
        this.element,
        failed(failure, () => go(route().page, { zone: "", beside: "" })),
      );
    } else {
      const stale = owners.size ? " What you see may be out of date." : "";
      const text = `Reconnecting…${stale}${failure ? ` (${failure.message})` : ""}`;
      if (this.#banner.textContent !== text) setChildren(this.#banner, h("span", { class: "spinner" }), text);
      setChildren(this.element, status !== "live" && this.#banner, owners.size > 0 && layOut());
    }
    for (const [key, panel] of this.#panels) if (!panel.element.isConnected) this.#panels.delete(key);
    this.hand.refresh();
  }
}
