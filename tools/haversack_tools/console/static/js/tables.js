// The parts that reports are made of.

import { button, h } from "./dom.js";
import { utc } from "./format.js";
import { href } from "./route.js";
import { toast } from "./toasts.js";

export function section(title, detail, ...content) {
  const header = h("header", {}, h("h2", {}, title), h("span", { class: "muted small" }, detail));
  return h("section", { class: "panel" }, header, content);
}

export function table(headings, rows, kind) {
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      headings.map((heading) => h("th", { scope: "col" }, heading)),
    ),
  );
  return h("div", { class: "scroller" }, h("table", { class: kind }, head, h("tbody", {}, rows.map(row))));
}

function row(cells) {
  return h(
    "tr",
    {},
    cells.map((cell) => h("td", {}, cell)),
  );
}

/** Null if the log is empty and whole. `read` takes the id of the last record that is on show. */
export async function pagedTable(headings, read, cellsOf) {
  let page = await read("");
  const gaps = h("div", {}, page.gaps.map(gapNote));
  if (!page.rows.length) return page.gaps.length ? gaps : null;
  const element = table(headings, page.rows.map(cellsOf));
  const older = button("Show older", showOlder, { class: "older", hidden: !page.more });

  async function showOlder() {
    if (older.ariaBusy === "true") return;
    older.ariaBusy = "true";
    try {
      page = await read(page.rows.at(-1).id);
      element.querySelector("tbody").append(...page.rows.map((record) => row(cellsOf(record))));
      older.hidden = !page.more;
      gaps.append(...page.gaps.map(gapNote));
    } catch (failure) {
      toast(failure.message, "bad", failure.reason);
    }
    older.ariaBusy = "false";
  }

  return [element, older, gaps];
}

function gapNote(gap) {
  return h("p", { class: "muted small" }, `${gap}.`);
}

export function time(timeMs) {
  return h("time", { datetime: new Date(timeMs).toISOString() }, utc(timeMs));
}

export function ownerLink(owner) {
  return h("a", { href: href("inventory", { owner }) }, h("bdi", {}, owner));
}
