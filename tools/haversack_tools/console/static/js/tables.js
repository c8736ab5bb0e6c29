// The parts that reports are made of.

import { label } from "./art.js";
import { afterPause, button, h, setChildren } from "./dom.js";
import { amount, utc } from "./format.js";
import { definitionOf } from "./game.js";
import { href } from "./route.js";
import { matching } from "./search.js";
import { reportFailedRead } from "./toasts.js";

const ROWS_AT_ONCE = 100;

/** `pages` are the section's, by name, each with its title. */
export function titleBar(title, pages = {}, current = "", ...tools) {
  const links = Object.entries(pages).map(([page, name]) =>
    h("a", { href: href(page), "aria-current": page === current && "page" }, name),
  );
  const tabs = links.length > 0 && h("nav", { class: "tabs", "aria-label": title }, links);
  return h("div", { class: "title-bar" }, h("h1", {}, title), tabs, h("div", { class: "row tools" }, tools));
}

export function section(title, detail, ...content) {
  const header = h("header", {}, h("h2", {}, title), h("span", { class: "muted small" }, detail));
  return h("section", { class: "panel" }, header, content);
}

export function banners(texts) {
  return texts.map((text) => h("p", { class: "banner" }, text));
}

/** A heading that starts with # is of a column of figures. */
export function table(headings, rows, kind) {
  const cell = (heading) => h("th", { scope: "col", class: isFigure(heading) }, heading.replace(/^#/, ""));
  const head = h("thead", {}, h("tr", {}, headings.map(cell)));
  const body = h(
    "tbody",
    {},
    rows.map((cells) => row(headings, cells)),
  );
  return h("div", { class: "scroller" }, h("table", { class: kind }, head, body));
}

function isFigure(heading) {
  return heading.startsWith("#") && "figure";
}

function row(headings, cells) {
  return h(
    "tr",
    {},
    cells.map((cell, index) => h("td", { class: isFigure(headings[index]) }, cell)),
  );
}

/** Draws some of the records, and more when asked, so that thousands stay quick. */
export function longTable(headings, records, cellsOf, kind) {
  const element = table(headings, [], kind);
  const body = element.querySelector("tbody");
  const more = button("", showMore, { class: "older" });

  function showMore() {
    const next = records.slice(body.children.length, body.children.length + ROWS_AT_ONCE);
    body.append(...next.map((record) => row(headings, cellsOf(record))));
    more.hidden = body.children.length === records.length;
    more.textContent = `Show more (${amount(records.length - body.children.length)} left)`;
  }

  showMore();
  return [element, more];
}

/** A search box, and a long table of the records that match it. */
export function searchedTable({ name, value, headings, records, textsOf, cellsOf, onsearch, kind }) {
  const found = h("div");
  const box = h("input", {
    type: "search",
    "aria-label": name,
    placeholder: name,
    value,
    oninput: afterPause(draw, 100),
  });

  function draw() {
    const matches = matching(records, box.value, textsOf);
    setChildren(
      found,
      matches.length ? longTable(headings, matches, cellsOf, kind) : note("Nothing matches."),
    );
    if (box.isConnected) onsearch?.(box.value);
  }

  draw();
  return [h("div", { class: "table-search" }, box), found];
}

/** Null if the log is empty and whole. `read` takes the last page's `next`. */
export async function pagedTable(headings, read, cellsOf, kind) {
  let page = await read(null);
  const notes = h("div", {}, page.notes.map(note));
  if (!page.rows.length) return page.notes.length ? notes : null;
  const element = table(headings, page.rows.map(cellsOf), kind);
  const older = button("Show older", showOlder, { class: "older", hidden: !page.next });

  async function showOlder() {
    if (older.ariaBusy === "true") return;
    older.ariaBusy = "true";
    try {
      page = await read(page.next);
      element.querySelector("tbody").append(...page.rows.map((record) => row(headings, cellsOf(record))));
      older.hidden = !page.next;
      setChildren(notes, page.notes.map(note));
    } catch (failure) {
      reportFailedRead(failure);
    }
    older.ariaBusy = "false";
  }

  return [element, older, notes];
}

export function note(text) {
  return h("p", { class: "note muted small" }, text);
}

/** Pairs of a name and a value. */
export function keyList(pairs, kind = "key-list") {
  return (
    pairs.length > 0 &&
    h(
      "dl",
      { class: kind },
      pairs.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
    )
  );
}

/** `share` is of the longest bar. */
export function bar(share, text, rarity = "") {
  const filled = h("span", { class: "bar", "data-rarity": rarity, vars: { share } });
  return h("span", { class: "meter" }, h("span", { class: "track" }, filled), h("span", {}, text));
}

export function time(timeMs) {
  return h("time", { datetime: new Date(timeMs).toISOString() }, utc(timeMs));
}

export function ownerLink(owner, filters = {}) {
  return h("a", { href: href("history", { owner, ...filters }) }, h("bdi", {}, owner));
}

export function itemLink(item, page = "items", more = {}) {
  return h(
    "a",
    { class: "plain", href: href(page, { definition: definitionOf(item.definition).id, ...more }) },
    label({ ...item, unseen: false }),
  );
}

export function originLink({ kind, name }) {
  return h("a", { href: href("tables", { origin: `${kind}:${name}` }) }, h("bdi", {}, name));
}

/** Headline figures: pairs of a name and a value. */
export function tiles(figures) {
  const tile = ([name, value]) =>
    h("div", { class: "figure-tile" }, h("span", { class: "caption" }, name), h("strong", {}, value));
  return h("div", { class: "tiles" }, figures.map(tile));
}
