// An owner's containers, with a zone to drop things in and a chest or a vendor to trade with.

import { Board } from "../board/board.js";
import { h, setChildren, setVars } from "../dom.js";
import { finder } from "../finder.js";
import { go, href } from "../route.js";
import { absent } from "./new_owner.js";
import { OwnerBar } from "./owner_bar.js";

const NARROW_KINDS = ["equipment", "hotbar", "list"];

export function inventoryPage(parameters, signal) {
  const board = new Board(parameters, signal, layOut);
  const bar = new OwnerBar(board);
  const worn = h("div", { class: "column worn" });
  const carried = h("div", { class: "carried" });
  const beside = neighbour(board, "beside", parameters.beside, "Trade with", "A chest, a vendor…");
  const zone = neighbour(board, "zone", parameters.zone, "Zone", "Somewhere to drop things…");
  const columns = h(
    "div",
    { class: ["columns", !(parameters.zone || parameters.beside) && "alone"] },
    worn,
    carried,
    h("div", { class: "column around" }, zone.element, beside.element),
  );

  function layOut() {
    const { player } = board;
    if (!player) return absent(parameters.owner);
    const isNarrow = narrowIn(player);
    const ofKind = (kind) => board.panels(player, (each) => each.kind === kind && isNarrow(each));
    setChildren(worn, NARROW_KINDS.map(ofKind));
    const [first, ...rest] = board.panels(player, (each) => !isNarrow(each) && !each.bag);
    setChildren(
      carried,
      first,
      board.panels(player, (container) => container.bag),
      rest,
    );
    setVars(carried, { widest: Math.max(...player.containers.map(({ width }) => width)) });
    beside.draw();
    zone.draw();
    return [bar.draw(), columns];
  }

  return board.element;
}

/** Which containers go in the narrow column. Lists do only beside something larger, and overflow never alone. */
function narrowIn({ containers }) {
  const own = containers.filter(({ bag }) => !bag);
  const hasWide = own.some(({ kind }) => !NARROW_KINDS.includes(kind));
  const narrow = own.filter(({ kind }) => NARROW_KINDS.includes(kind) && (hasWide || kind !== "list"));
  return (container) => narrow.includes(container) && narrow.some(({ id }) => id !== "overflow");
}

/** Another owner, with the box that chooses it. */
function neighbour(board, parameter, id, label, placeholder) {
  const search = finder({
    label,
    placeholder,
    value: id,
    choose: (chosen) => go("inventory", { [parameter]: chosen }),
  });
  const close =
    id &&
    h(
      "a",
      { class: "small", href: href("inventory", { [parameter]: "" }), "aria-label": `Close ${id}` },
      "Close",
    );
  const heading = h("div", { class: "neighbour" }, h("span", { class: "caption" }, label), search, close);
  const element = h("div", { class: "column" }, heading);

  function draw() {
    if (!id || id === board.link.player || (parameter === "beside" && id === board.zone)) return;
    const owner = board.link.owners.get(id);
    const inUse = (container) =>
      !(container.id === "overflow" || container.bag) || owner.contents.has(container.id);
    setChildren(element, heading, owner ? board.panels(owner, inUse) : absent(id, parameter === "zone"));
  }

  return { element, draw };
}
