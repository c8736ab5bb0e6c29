// One item's way across owners, and where it ended.

import { get } from "../api.js";
import { label } from "../art.js";
import { h } from "../dom.js";
import { href } from "../route.js";
import { Outlet } from "../states.js";
import { ownerLink, section, table } from "../tables.js";
import { cellsWithOwner, HEADINGS_WITH_OWNER } from "./entries.js";

export function trailPage({ owner, item }, signal) {
  const trail = new Outlet();
  const draw = async () => {
    const found = await get("trail", { owner, item });
    const steps =
      found.steps.length > 0 &&
      section(
        "Steps",
        "oldest first",
        table(HEADINGS_WITH_OWNER, found.steps.map(cellsWithOwner), "timeline"),
      );
    return [
      section(
        "Where it is now",
        "",
        h(
          "ul",
          { class: "conclusions" },
          conclusions(found).map((line) => h("li", {}, line)),
        ),
      ),
      steps,
    ];
  };
  trail.show(draw);
  addEventListener("acted", () => trail.show(draw), { signal });
  const back = h("a", { class: "tools", href: href("history") }, `Timeline of ${owner}`);
  return [
    h("div", { class: "title-bar" }, h("h1", {}, "Trail"), h("code", { class: "muted" }, item), back),
    trail.element,
  ];
}

function conclusions({ holdings, steps, cold, cut_short, gaps }) {
  return [
    ...holdings.map(({ owner, item }) => [
      ownerLink(owner),
      " has ",
      label(item),
      ` in ${item.at.container}.`,
    ]),
    ...steps
      .filter((step) => step.lost && step.kind !== "given")
      .map((loss) => [ownerLink(loss.owner), " lost ", label(loss.item), ` (${loss.kind}).`]),
    ...cold.map((owner) => ["It goes cold at ", ownerLink(owner), ", whose history no longer tells of it."]),
    ...(cut_short ? ["It spread over more stacks than are followed."] : []),
    ...gaps.map((gap) => `${gap}.`),
  ];
}
