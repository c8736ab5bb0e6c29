// What shows until an owner is chosen.

import { get, post } from "../api.js";
import { button, h } from "../dom.js";
import { finder } from "../finder.js";
import { edited, game, playing } from "../game.js";
import { go, href } from "../route.js";
import { empty, Outlet } from "../states.js";
import { patiently, report } from "../toasts.js";
import { newOwnerButton } from "./new_owner.js";

export function welcomePage(page) {
  if (!game.catalogVersion)
    return empty(
      "Nothing is published yet",
      "Send a pack with `haversack publish`, and then reload this page.",
    );
  const owners = new Outlet();
  owners.show(async () => {
    const found = await get("owners");
    if (!found.owners.length && found.complete) return h("p", { class: "muted" }, "There are no owners yet.");
    const links = found.owners.map(({ id }) =>
      h("a", { class: "chip", href: href(page, { owner: id }) }, id),
    );
    return [
      h("div", { class: "row" }, links),
      !found.complete && h("p", { class: "muted" }, "Search above for the rest."),
    ];
  });

  function open(parts) {
    edited.set(parts.owner, "");
    go(page === "zone" ? page : "inventory", parts);
  }

  const play = () => patiently(() => post("playground")).then(open, report);
  return h(
    "div",
    { class: "welcome" },
    h("h1", {}, page === "history" ? "Who is the ticket about?" : "Whose bag shall we open?"),
    h(
      "p",
      { class: "muted" },
      "Find a player, a chest or a zone by any part of its id, and an item by its name or id. Or try things out on a hero who vanishes after a day.",
    ),
    finder({
      label: "Owner or item",
      placeholder: "Such as ada, or iron sword",
      withItems: true,
      choose: (owner) => go(page, { owner }),
    }),
    h(
      "div",
      { class: "row" },
      button("Open the playground", play, { class: "primary", ...playing() }),
      newOwnerButton("New owner…", { created: (owner) => go(page, { owner }) }),
    ),
    h("section", { class: "panel" }, h("header", {}, h("h2", {}, "Owners")), owners.element),
  );
}
