// History entries as the rows of a table, with restoring.

import { post } from "../api.js";
import { label } from "../art.js";
import { ask } from "../dialog.js";
import { button, field, h, select } from "../dom.js";
import { amount, counted, words } from "../format.js";
import { definitionOf, giving } from "../game.js";
import { href } from "../route.js";
import { ownerLink, time } from "../tables.js";
import { toast } from "../toasts.js";

export const HEADINGS = ["Time (UTC)", "Owner", "Event", "Item", "Cause", "Actions"];

const PREPOSITIONS = { received: "from", given: "to" };
const IF_SPENT = [
  ["", "Do not restore it"],
  ["undo_sale", "Undo the sale, and take its proceeds back"],
  ["refund", "Refund it: what it paid for stays"],
];

export function entryCells(entry) {
  const { item } = entry;
  const preposition = PREPOSITIONS[entry.kind];
  const details = [
    item.level > 1 && `level ${item.level}`,
    item.bound && "bound",
    ...item.attributes.map((pair) => pair.join(": ")),
  ];
  const cause = [
    entry.operation,
    entry.caller && `by ${entry.caller}`,
    entry.server_act && "as the server's act",
  ];
  const trail = h(
    "a",
    { href: href("trail", { owner: entry.owner, item: item.id }), title: item.id },
    "Trail",
  );
  return [
    time(entry.time_ms),
    ownerLink(entry.owner),
    [
      h("span", { class: ["event", entry.kind] }, words(entry.kind)),
      preposition && [` ${preposition} `, ownerLink(entry.counterparty)],
      entry.change && h("div", { class: "small muted" }, entry.change),
    ],
    [item.definition && label(item), h("div", { class: "small muted" }, details.filter(Boolean).join(" · "))],
    [
      cause.filter(Boolean).join(" "),
      entry.note && h("div", { class: "small muted" }, h("q", {}, entry.note)),
    ],
    h("div", { class: "row actions" }, item.id && trail, entry.lost && restoreControl(entry)),
  ];
}

function restoreControl(entry) {
  const done = h("span", { class: "chip good", tabindex: -1 }, "Restored");
  if (entry.restored) return done;
  const control = button("Restore…", open, giving());

  function open() {
    ask({
      title: `Restore ${amount(entry.item.count)} × ${definitionOf(entry.item.definition).name}`,
      text: "It comes back only once, and as a new item unless a vendor still has it.",
      fields: [
        field("Give it to", h("input", { name: "to", value: entry.owner, required: true, maxlength: 128 })),
        field("If it was spent or sold", select("spent", IF_SPENT, "")),
        field("Note, such as a ticket", h("input", { name: "note", maxlength: 256, autofocus: true })),
      ],
      confirm: "Restore",
      async submit(values) {
        const { receiver, stacks } = await post("restore", {
          owner: entry.owner,
          entry: entry.id,
          ...values,
        });
        toast(`Restored ${counted(stacks.length, "stack")} to ${receiver}, in ${stacks[0].at.container}.`);
        control.replaceWith(done);
      },
    });
  }

  return control;
}
