// What shows until an owner is chosen.

import { get, post } from "../api.js";
import { button, h } from "../dom.js";
import { changing, game } from "../game.js";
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
    const links = found.owners.map((owner) => h("a", { class: "chip", href: href(page, { owner }) }, owner));
    return [
      h("div", { class: "row" }, links),
      !found.complete && h("p", { class: "muted" }, "Search above for the rest."),
    ];
  });
  const play = () => patiently(() => post("playground")).then((parts) => go(page, parts), report);
  return h(
    "div",
    { class: "welcome" },
    h("h1", {}, "Whose bag shall we open?"),
    h(
      "p",
      { class: "muted" },
      "Find a player, a chest or a zone by its id, or try things out on a hero who vanishes after a day.",
    ),
    h(
      "div",
      { class: "row" },
      button("Open the playground", play, { class: "primary", ...changing() }),
      newOwnerButton("New owner…", { created: (owner) => go(page, { owner }) }),
    ),
    h("section", { class: "panel" }, h("header", {}, h("h2", {}, "Owners")), owners.element),
  );
}
