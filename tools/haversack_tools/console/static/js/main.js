// Lets the visitor in, and opens the page that the address names.

import { button, h, isSpokenFor, setChildren } from "./dom.js";
import { finder } from "./finder.js";
import { game, limitOfRole, readCatalog, readGame } from "./game.js";
import { historyPage } from "./pages/history.js";
import { inventoryPage } from "./pages/inventory.js";
import { oddsPage } from "./pages/odds.js";
import { rollsPage } from "./pages/rolls.js";
import { signInPage } from "./pages/sign_in.js";
import { trailPage } from "./pages/trail.js";
import { welcomePage } from "./pages/welcome.js";
import { zonePage } from "./pages/zone.js";
import { go, href, route } from "./route.js";
import { failed, loading } from "./states.js";
import { askOtherTabs, setToken, token } from "./token.js";

const PAGES = new Map([
  ["inventory", { section: "Inventory", draw: inventoryPage }],
  ["zone", { section: "Zone", draw: zonePage }],
  ["odds", { section: "Loot", draw: oddsPage, needsNoOwner: true }],
  ["rolls", { section: "Loot", draw: rollsPage }],
  ["history", { section: "History", draw: historyPage }],
  ["trail", { section: "History", draw: trailPage }],
]);
const SECTIONS = ["inventory", "zone", "odds", "history"];

const [main, sections, account] = ["page", "sections", "account"].map((id) => document.getElementById(id));
let leaving = new AbortController();
let admitted = false;

/** `draw` gets a signal that fires when its page is left. */
function show(draw) {
  leaving.abort();
  leaving = new AbortController();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  setChildren(main, draw(leaving.signal));
}

function showOutside(draw) {
  admitted = false;
  setChildren(sections);
  setChildren(account);
  show(draw);
}

async function enter() {
  showOutside(() => loading("Reaching the services…"));
  const secret = token();
  const failure = await readGame().catch((failure) => failure);
  if (secret !== token()) return;
  if (failure?.reason === "UNAUTHENTICATED") return showOutside(signInPage);
  if (failure) return showOutside(() => failed(failure, enter));
  admitted = true;
  openPage();
}

function openPage() {
  if (!admitted) return;
  const { page: named, parameters } = route();
  const name = PAGES.has(named) ? named : "inventory";
  const page = PAGES.get(name);
  document.title = [parameters.owner, page.section, "Haversack"].filter(Boolean).join(" · ");
  drawMasthead(name, parameters.owner);
  show((signal) =>
    parameters.owner || page.needsNoOwner ? page.draw(parameters, signal) : welcomePage(name),
  );
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

function drawMasthead(current, owner) {
  const links = SECTIONS.map((name) => {
    const { section } = PAGES.get(name);
    return h(
      "a",
      { href: href(name), "aria-current": section === PAGES.get(current).section && "page" },
      section,
    );
  });
  setChildren(sections, links);
  const choose = (id) => go(current === "trail" ? "history" : current, { owner: id });
  setChildren(
    account,
    finder({ label: "Find an owner", value: owner, choose }),
    !game.mayChange &&
      h("span", { class: "chip", title: limitOfRole() }, game.mayGive ? "Support" : "Read-only"),
    token() && button("Sign out", () => setToken("")),
  );
}

addEventListener("hashchange", openPage);
addEventListener("visitorchange", enter);
addEventListener("turnedaway", () => admitted && showOutside(signInPage));
// A designer comes back from publishing. If this fails, the names that are known will do.
addEventListener("focus", () => admitted && readCatalog().catch(() => {}));
addEventListener("keydown", (event) => {
  if (event.key !== "/" || isSpokenFor(event)) return;
  event.preventDefault();
  account.querySelector("input")?.focus();
});
askOtherTabs();
enter();
