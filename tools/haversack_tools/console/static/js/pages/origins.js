// Loads the tables' names for a page that needs them.

import { get } from "../api.js";
import { empty, Outlet } from "../states.js";

export function withOrigins(draw) {
  const page = new Outlet();
  page.show(async () => {
    const found = await get("origins");
    if (found.origins.length) return draw(found.origins, found.tables_version);
    return empty("No loot tables are published", "Send a pack that has some with `haversack publish`.");
  });
  return page.element;
}
