// The heading that the loot pages share.

import { h } from "../dom.js";
import { href } from "../route.js";

export function lootBar(current) {
  const pages = Object.entries({ odds: "Odds", rolls: "Roll log" });
  const links = pages.map(([page, name]) =>
    h("a", { href: href(page), "aria-current": page === current && "page" }, name),
  );
  return h(
    "div",
    { class: "title-bar" },
    h("h1", {}, "Loot"),
    h("nav", { class: "tabs", "aria-label": "Loot" }, links),
  );
}
