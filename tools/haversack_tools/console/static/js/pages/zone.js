// Kill a source, watch its drops scatter, and pick them up.

import { get } from "../api.js";
import { Board } from "../board/board.js";
import { h, isSpokenFor, select, setChildren, valuesOf } from "../dom.js";
import { finder } from "../finder.js";
import { editing, limitOfEditing } from "../game.js";
import { go, remember } from "../route.js";
import { empty, Outlet } from "../states.js";
import { toast } from "../toasts.js";
import { absent, newOwnerButton } from "./new_owner.js";
import { OwnerBar } from "./owner_bar.js";
import { rollFields, rollOf } from "./roll_fields.js";

const SCATTER_SHARE_OF_MAP = 0.13;
const UP_AXES = ["z", "y", "x"].map((axis) => [axis, `${axis.toUpperCase()} is up`]);

export function zonePage(parameters, signal) {
  const choose = (zone) => go("zone", { zone });
  const search = finder({ label: "Zone", placeholder: "Find a zone", value: parameters.zone, choose });
  if (!parameters.zone) {
    const create = newOwnerButton("New zone…", { zone: true, created: choose });
    return empty("Choose a zone", "A zone is an owner with ground for drops to land on.", search, create);
  }
  const board = new Board({ ...parameters, beside: "" }, signal, layOut);
  const up = select("up", UP_AXES, parameters.up, {
    "aria-label": "Up axis",
    onchange: () => go("zone", { up: up.value }),
  });
  const bar = new OwnerBar(board, h("span", { class: "caption" }, "Zone"), search, up);
  const controls = new Outlet();
  controls.show(() => killForm(board, parameters, signal));
  const world = h("div", { class: "column world" });
  const carried = h("div", { class: "carried" });
  const columns = h("div", { class: "columns" }, world, carried);

  function layOut() {
    const { player } = board;
    if (!player) return absent(parameters.owner);
    const zone = board.link.owners.get(parameters.zone);
    const maps = zone && board.panels(zone, ({ kind }) => kind === "ground");
    if (!zone) setChildren(world, absent(parameters.zone, true));
    else if (!maps.length)
      setChildren(world, empty(`“${zone.id}” has no ground`, "Choose another zone above."));
    else setChildren(world, maps);
    setChildren(carried, board.panels(player, receivesPickups(player)));
    return [bar.draw(), controls.element, columns];
  }

  return board.element;
}

function receivesPickups({ containers }) {
  const chosen = containers.filter((container) => container.auto_place);
  return (container) =>
    container.kind !== "ground" && (chosen.length ? chosen : containers).includes(container);
}

async function killForm(board, parameters, signal) {
  const { origins } = await get("origins");
  if (!origins.length)
    return empty("No loot tables are published", "Drops that lie here can still be picked up.");
  const kill = h("button", { class: "primary", "aria-keyshortcuts": "K", ...editing() }, "Kill");
  const onchange = () => remember(valuesOf(form));
  const form = h(
    "form",
    { class: "panel filters", onsubmit, onchange },
    rollFields("Source", origins, parameters),
    kill,
  );

  function onsubmit(event) {
    event.preventDefault();
    const roll = rollOf(form);
    board.hand.inTurn(async () => {
      const { ground } = board;
      if (!ground) return toast("There is no ground for the drops to land on.", "bad");
      const { view, site, owner, container } = ground;
      const where = { zone: owner.id, container: container.id, point: view.toWorld(site), up: view.up };
      const { message } = await board.link.send({
        do: "kill",
        roll,
        radius: view.width * SCATTER_SHARE_OF_MAP,
        ...where,
      });
      toast(message);
      ground.moveSite(ground.somewhere());
    });
  }

  function onkeydown(event) {
    // `isSpokenFor` goes first, because picking the browser's suggestion in a field sends an event with no key.
    if (!isSpokenFor(event) && event.key.toUpperCase() === "K" && !event.repeat && !limitOfEditing())
      form.requestSubmit();
  }

  addEventListener("keydown", onkeydown, { signal });
  return form;
}
