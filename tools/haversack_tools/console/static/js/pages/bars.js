// The headings that a section's pages share.

import { titleBar } from "../tables.js";

export function economyBar(current, ...tools) {
  return titleBar("Economy", { economy: "Sources and sinks", rates: "Drop rates" }, current, tools);
}

export function contentBar(current, ...tools) {
  return titleBar(
    "Content",
    { items: "Items", tables: "Tables", odds: "Odds", versions: "Versions" },
    current,
    tools,
  );
}
