// The line above a board: who the owner is, and what concerns all of its containers.

import { showHelp } from "../board/help.js";
import { ask } from "../dialog.js";
import { button, field, h, setChildren } from "../dom.js";
import { amount, counted, fromNow } from "../format.js";
import { edited, editing, playing } from "../game.js";
import { reasonInput } from "../inputs.js";
import { reopen } from "../route.js";
import { giveButton } from "./acts.js";

const PLAYGROUND = "playground-";

export class OwnerBar {
  #facts = h("div", { class: "row" });
  #seen;

  constructor(board, ...extras) {
    this.board = board;
    this.#seen = button("", () => board.hand.play({ do: "mark_seen" }), editing());
    const tools = [
      this.#seen,
      editingSwitch(board.link.player),
      giveButton(board.link.player),
      button("Keys", showHelp),
    ];
    const title = h("h1", {}, board.link.player);
    this.element = h(
      "div",
      { class: "title-bar" },
      title,
      this.#facts,
      h("div", { class: "row tools" }, extras, tools),
    );
  }

  draw() {
    const { player, link } = this.board;
    const unseen = [...player.items.values()].filter((item) => item.unseen).length;
    this.#seen.hidden = !unseen;
    this.#seen.textContent = `Mark ${amount(unseen)} as seen`;
    const facts = [
      player.template,
      counted(player.items.size, "stack"),
      `revision ${amount(player.revision)}`,
    ];
    if (player.expires_at_ms) facts.push(`vanishes ${fromNow(player.expires_at_ms)}`);
    if (player.max_weight) facts.push(`weight ${amount(player.weight)} / ${amount(player.max_weight)}`);
    const frozen = player.frozen && h("span", { class: "chip bad" }, `Frozen: ${player.frozen}`);
    const live = link.status === "live" && h("span", { class: "chip live" }, "Live");
    setChildren(this.#facts, live, frozen, h("span", { class: "muted" }, facts.join(" · ")));
    return this.element;
  }
}

function editingSwitch(owner) {
  function toggle() {
    if (edited.delete(owner)) return reopen();
    if (owner.startsWith(PLAYGROUND)) return switchOn({ reason: "" });
    ask({
      title: `Edit ${owner}`,
      text: "Clicks and keys will then change this owner for real, even while a game server has it.",
      fields: field("Reason, such as a ticket", reasonInput({ maxlength: 200 })),
      confirm: "Switch editing on",
      submit: switchOn,
    });
  }

  function switchOn({ reason }) {
    edited.set(owner, reason);
    reopen();
  }

  return button("Editing", toggle, {
    role: "switch",
    "aria-checked": String(edited.has(owner)),
    ...playing(),
  });
}
