// Creates an owner from a template.

import { post } from "../api.js";
import { ask } from "../dialog.js";
import { button, field, select } from "../dom.js";
import { game, playing } from "../game.js";
import { textInput } from "../inputs.js";
import { empty } from "../states.js";

export function newOwnerButton(text, { id = "", zone = false, created = () => {} }) {
  function open() {
    const templates = game.templates
      .filter((each) => !zone || each.has_ground)
      .map((each) => [each.id, each.id]);
    ask({
      title: zone ? "New zone" : "New owner",
      text: templates.length ? "" : `No template${zone ? " with a ground container" : ""} is published.`,
      fields: [
        field("Id", textInput("owner", { value: id, required: true })),
        field("Template", select("template", templates, "player", { required: true })),
      ],
      confirm: "Create",
      submit: async (values) => created((await post("owners", values)).owner),
    });
  }
  return button(text, open, playing());
}

/** The page goes on following the id, so the owner appears as soon as anyone creates it. */
export function absent(id, zone = false) {
  return empty(
    `“${id}” does not exist`,
    "It will appear here if it is created.",
    newOwnerButton("Create it…", { id, zone }),
  );
}
