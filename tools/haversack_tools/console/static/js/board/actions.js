// What can be done to one item. Each action has a key, and a line in the item's menu.

import { ask } from "../dialog.js";
import { field } from "../dom.js";
import { amount } from "../format.js";
import { limitOfEditing } from "../game.js";
import { numberInput } from "../inputs.js";
import { go } from "../route.js";
import { toast } from "../toasts.js";

/** Those that suit an item of this owner. */
export function actionsFor(board, owner, item) {
  const { link } = board;
  const { name } = owner.definitions.get(item.definition);
  const mine = !limitOfEditing() && owner.id === link.player;
  const canWear = owner.containers.some(({ kind, bag }) => kind === "equipment" && !bag);
  const worn = typeof item.at.slot === "string";
  const takeOff = item.equipped ? "Unequip" : "Detach";
  const send = (verb, more) => link.send({ do: verb, item: item.id, ...more });
  return [
    mine &&
      (canWear || worn) && {
        key: "E",
        label: worn ? takeOff : "Equip",
        run: () => send(worn ? "unequip" : "equip"),
      },
    mine && item.count > 1 && { key: "S", label: "Split…", run: () => split(name, item, send) },
    mine && !item.at.point && { key: "D", label: "Drop", run: () => drop(board, send) },
    mine && { key: "Delete", label: "Destroy…", run: () => destroy(name, item, send) },
    { key: "T", label: "Follow its trail", run: () => go("trail", { owner: owner.id, item: item.id }) },
  ].filter(Boolean);
}

function split(name, { count }, send) {
  const input = numberInput("count", Math.floor(count / 2), { max: count - 1 });
  ask({
    title: `Split ${name}`,
    fields: field(`How many of the ${amount(count)} to take`, input),
    confirm: "Split",
    submit: (values) => send("split", { count: Number(values.count) }),
  });
  input.select();
}

function drop({ ground, link }, send) {
  if (!ground) return toast("Open a zone first, so that there is ground to drop it on.", "bad");
  const at = {
    owner: ground.owner.id,
    container: ground.container.id,
    point: ground.view.toWorld(ground.somewhere()),
  };
  return send("drag", { source: link.player, at });
}

function destroy(name, { count, containers }, send) {
  ask({
    title: `Destroy ${count > 1 ? `${amount(count)} × ` : ""}${name}?`,
    text: `${containers.length > 0 ? "All that is inside it goes too. " : ""}It can be restored from the timeline, once.`,
    confirm: "Destroy",
    dangerous: true,
    submit: () => send("destroy", { count }),
  });
}
