// What floats over the board: the load, the preview of a click, and an item's tooltip.

import { piece, spoken } from "../art.js";
import { card } from "../card.js";
import { clamp, h, placeBeside, setChildren } from "../dom.js";
import { limitOfEditing } from "../game.js";
import { announce } from "../toasts.js";

const TONES = { reject: "bad", displace: "trade", swap: "trade", buy: "trade", sell: "trade" };
const HINT_GAP = 8;

export class Overlay {
  #board;
  #ghost = h("div", { class: "ghost" });
  #hint = h("div", { class: "hint" });
  #tooltip = h("div", { class: "tooltip", role: "tooltip" });
  #layer = h("div", { class: "overlay" });
  #highlighted = [];
  #ghostOf = {};

  constructor(board, signal) {
    this.#board = board;
    document.body.append(this.#layer);
    signal.addEventListener("abort", () => this.#layer.remove());
  }

  draw({ aim, load, verdict, pointer }) {
    const covered = document.querySelector("dialog[open], [role=menu]");
    const target = aim?.panel.highlight(aim, load);
    const tone = load ? (TONES[verdict?.action] ?? "good") : pointer ? "hover" : "caret";
    const lifted = load && this.#board.querySelector(`[data-item="${CSS.escape(load.item.id)}"]`);
    this.#highlight([
      [target, "aim", tone],
      [lifted, "lifted", ""],
      [!load && aim?.panel.elementOf(aim.item), "hovered", ""],
    ]);
    const showsLoad = load && (pointer || target) && !covered;
    const showsTooltip = !load && aim?.item && !covered;
    setChildren(
      this.#layer,
      showsLoad && [this.#ghost, verdict && this.#hint],
      showsTooltip && this.#tooltip,
    );
    if (showsLoad) this.#drawLoad(load, pointer ?? centreOf(target), verdict, tone);
    if (showsTooltip) this.#drawTooltip(aim);
    if (aim && !pointer) announce(describe(aim, load, verdict));
  }

  #highlight(highlights) {
    for (const [element, name] of this.#highlighted) delete element.dataset[name];
    this.#highlighted = highlights.filter(([element]) => element);
    for (const [element, name, value] of this.#highlighted) element.dataset[name] = value;
  }

  #drawLoad(load, { x, y }, verdict, tone) {
    if (load.item !== this.#ghostOf.item || load.rotation !== this.#ghostOf.rotation) {
      setChildren(this.#ghost, piece(load.item, load.definition, load.rotation));
      this.#ghostOf = load;
    }
    Object.assign(this.#ghost.style, { left: `${x}px`, top: `${y}px` });
    this.#hint.textContent = verdict?.message ?? "";
    this.#hint.dataset.aim = tone;
    const { offsetWidth: width, offsetHeight: height } = this.#hint;
    this.#hint.style.left = `${clamp(x - width / 2, HINT_GAP, innerWidth - width - HINT_GAP)}px`;
    this.#hint.style.top = `${Math.min(y + this.#ghost.offsetHeight / 2 + HINT_GAP, innerHeight - height)}px`;
  }

  #drawTooltip({ panel, item }) {
    const deed = panel.own ? "hold" : item.at.point ? "pick up" : "carry to a bag";
    const advice = `${limitOfEditing() ? "" : `Click to ${deed} · `}Right-click for more`;
    setChildren(
      this.#tooltip,
      card(item, panel.owner.definitions.get(item.definition)),
      h("p", { class: "advice small muted" }, advice),
    );
    placeBeside(this.#tooltip, panel.elementOf(item).getBoundingClientRect());
  }
}

function centreOf(element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return { x: left + width / 2, y: top + height / 2 };
}

function describe({ panel, item, place }, load, verdict) {
  const there = item ? spoken(item, panel.owner.definitions.get(item.definition)) : "empty";
  return [place, load ? verdict?.message : there].filter(Boolean).join(": ");
}
