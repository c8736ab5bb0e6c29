// The list of a board's keys.

import { showDialog } from "../dialog.js";
import { button, h } from "../dom.js";

const HELP = [
  ["Tab", "Next container"],
  ["Arrows", "Move within a container"],
  ["Enter", "Click: hold, put down or pick up"],
  ["Esc", "Let go, and leave it where it was"],
  ["R", "Rotate what is held; or right-click"],
  ["E", "Equip or unequip"],
  ["S", "Split a stack"],
  ["D", "Drop it in the zone"],
  ["Delete", "Destroy it"],
  ["T", "Follow its trail"],
  ["M", "The item's menu; or right-click"],
  ["O", "Sort the container"],
  ["[ ]", "Cycle the hotbar"],
  ["1–9, 0", "Select a hotbar slot, or none"],
  ["K", "Kill the source, in a zone"],
  ["/", "Search"],
];

export function showHelp() {
  const rows = HELP.map(([keys, effect]) => [h("dt", {}, h("kbd", {}, keys)), h("dd", {}, effect)]);
  const close = h(
    "div",
    { class: "row end" },
    button("Close", () => dialog.close()),
  );
  const dialog = showDialog("Keys", h("dl", { class: "keys" }, rows), close);
}
