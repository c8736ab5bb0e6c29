// What support does to an owner. Each act shows what it will do, and asks for a reason.

import { post } from "../api.js";
import { label } from "../art.js";
import { ask } from "../dialog.js";
import { afterPause, button, field, h, randomId, select, setChildren, valuesOf } from "../dom.js";
import { amount } from "../format.js";
import { definitionOf, supporting } from "../game.js";
import { giftInput, numberInput, reasonInput, textInput } from "../inputs.js";
import { toast } from "../toasts.js";

const SIGNS = { "+": ["gain", "+"], "-": ["loss", "−"], "=": ["", "•"] };

/**
 * `request` makes the call's own values of the form's. `confirm` is the button's label, or makes that of them.
 * Pages hear of an act as the event "acted".
 */
function act({ call, owner, title, fields = [], confirm, dangerous, request = () => ({}), done }) {
  const attempt = randomId();
  const plan = h("div", { class: "plan", role: "status", "aria-label": "What it will do" });
  const reason = reasonInput();
  const { form, accept } = ask({
    title,
    fields: [fields, plan, field("Reason, such as a ticket", reason)],
    dangerous,
    async submit(values) {
      await post(call, { owner, attempt, reason: values.reason, ...request(values) });
      toast(done);
      dispatchEvent(new Event("acted"));
    },
  });
  let latest = 0;

  async function preview() {
    const turn = latest;
    const isWhole = [...form.elements].every((each) => each === reason || each.validity.valid);
    let content = h("p", { class: "muted" }, "Fill in the fields to see what it will do.");
    let isSound = false;
    try {
      if (isWhole)
        content = effectsOf(await post(call, { owner, attempt, preview: true, ...request(valuesOf(form)) }));
      isSound = isWhole;
    } catch (failure) {
      content = h("p", { class: "problem" }, failure.message);
    }
    if (turn !== latest) return;
    setChildren(plan, content);
    accept.disabled = !isSound;
  }

  function awaitPreview() {
    accept.textContent = typeof confirm === "function" ? confirm(valuesOf(form)) : confirm;
    accept.disabled = true;
  }

  const previewSoon = afterPause(preview);
  form.addEventListener("input", ({ target }) => {
    if (target === reason) return;
    latest++;
    awaitPreview();
    previewSoon();
  });
  awaitPreview();
  setChildren(plan, h("span", { class: "spinner" }));
  preview();
}

function effectsOf({ effects, warning }) {
  const line = ({ sign, item, text }) =>
    h(
      "li",
      { class: SIGNS[sign][0] },
      h("b", {}, SIGNS[sign][1]),
      h(
        "span",
        {},
        item && [label(item), " "],
        h("span", { class: item && "muted" }, item && details(item) ? `${details(item)} · ${text}` : text),
      ),
    );
  return [h("ul", {}, effects.map(line)), warning && h("p", { class: "warning" }, warning)];
}

export function details({ level, bound, attributes = [] }) {
  const parts = [
    level > 1 && `level ${level}`,
    bound && "bound",
    ...attributes.map((pair) => pair.join(": ")),
  ];
  return parts.filter(Boolean).join(" · ");
}

export function giveButton(owner, containers = []) {
  function open() {
    const gift = giftInput();
    const places = [["", "Wherever items land"], ...containers.map((id) => [id, id])];
    act({
      call: "give",
      owner,
      title: `Give to ${owner}`,
      fields: [
        gift.element,
        h(
          "div",
          { class: "pair" },
          containers.length > 0 && field("Into", select("container", places, "")),
          field(
            "Once key, if it must never be given twice",
            textInput("once_key", { placeholder: "ticket-4417" }),
          ),
        ),
      ],
      confirm: "Give",
      request: ({ container, once_key }) => ({ items: gift.read(), container, once_key: once_key.trim() }),
      done: `Given to ${owner}.`,
    });
  }
  return button("Give…", open, supporting());
}

export function restoreButton({ owner, id: entry, item, sold }) {
  const what = `${amount(item.count)} × ${definitionOf(item.definition).name}`;
  const ways = [
    ["undo", "Undo the sale, and take its proceeds back"],
    ["", "Give it back, and leave the proceeds"],
  ];
  const open = () =>
    act({
      call: "restore",
      owner,
      title: sold ? `Undo the sale of ${what}` : `Restore ${what}`,
      fields: sold
        ? field("How", select("undo", ways, "undo"))
        : field("Give it to", textInput("to", { value: owner, required: true })),
      confirm: sold ? ({ undo }) => (undo ? "Undo the sale" : "Give it back") : "Restore",
      request: ({ to, undo }) => ({ entry, to, undo_sale: Boolean(undo) }),
      done: `Restored ${what}.`,
    });
  return button(sold ? "Undo sale…" : "Restore…", open, supporting());
}

export function freezeButton(owner, isFrozen) {
  const verb = isFrozen ? "Unfreeze" : "Freeze";
  const open = () =>
    act({
      call: "freeze",
      owner,
      title: `${verb} ${owner}`,
      confirm: verb,
      dangerous: !isFrozen,
      request: () => ({ frozen: !isFrozen }),
      done: `${owner} is ${isFrozen ? "no longer " : ""}frozen.`,
    });
  return button(`${verb}…`, open, supporting());
}

/** `names` are the counters to choose from. */
export function counterButton(owner, names) {
  const open = () =>
    act({
      call: "counter",
      owner,
      title: `Set a counter of ${owner}`,
      fields: h(
        "div",
        { class: "pair" },
        field(
          "Counter",
          select(
            "counter",
            names.map((name) => [name, name]),
          ),
        ),
        field("New value", numberInput("count", "", { min: 0 })),
      ),
      confirm: "Set",
      request: ({ counter, count }) => ({ counter, count: Number(count) }),
      done: "The counter is set.",
    });
  return button("Set…", open, supporting());
}

export function settleButton(owner, roll) {
  const ways = [
    ["deliver", "Deliver it: take its price, and give its result"],
    ["dismiss", "Dismiss it"],
  ];
  const open = () =>
    act({
      call: "settle",
      owner,
      title: "Settle a roll in doubt",
      fields: field("How", select("action", ways, "deliver")),
      confirm: "Settle",
      request: ({ action }) => ({ roll, action }),
      done: "The roll is settled.",
    });
  return button("Settle…", open, supporting());
}
