// The line above a board: who the owner is, and what concerns all of its containers.

import { showHelp } from "../board/help.js";
import { ask } from "../dialog.js";
import { button, field, h, setChildren } from "../dom.js";
import { amount, counted, fromNow } from "../format.js";
import { changing, giving } from "../game.js";
import { definitionInput, numberInput } from "../inputs.js";

export class OwnerBar {
  #facts = h("div", { class: "row facts" });
  #seen;

  constructor(board, ...extras) {
    this.board = board;
    this.#seen = button("", () => board.hand.play({ do: "mark_seen" }), changing());
    const tools = [
      this.#seen,
      button("Add item…", () => addItem(board.link), giving()),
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

function addItem(link) {
  ask({
    title: `Add an item to ${link.player}`,
    text: "What does not fit goes to overflow.",
    fields: [
      field("Item", definitionInput({ required: true })),
      h(
        "div",
        { class: "row" },
        field("Count", numberInput("count", 1)),
        field("Level", numberInput("level", 1)),
      ),
    ],
    confirm: "Add",
    submit: ({ definition, count, level }) =>
      link.send({ do: "add", definition, count: Number(count), level: Number(level) }),
  });
}
