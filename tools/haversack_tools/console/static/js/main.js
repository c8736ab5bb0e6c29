// Lets the visitor in, and opens the page that the address names.

import { button, h, isSpokenFor, setChildren } from "./dom.js";
import { finder } from "./finder.js";
import { game, limitOfRole, readCatalog, readGame } from "./game.js";
import { compensationPage } from "./pages/compensation.js";
import { economyPage } from "./pages/economy.js";
import { historyPage } from "./pages/history.js";
import { inventoryPage } from "./pages/inventory.js";
import { itemsPage } from "./pages/items.js";
import { tablesPage } from "./pages/loot_tables.js";
import { oddsPage } from "./pages/odds.js";
import { ratesPage } from "./pages/rates.js";
import { signInPage } from "./pages/sign_in.js";
import { trailPage } from "./pages/trail.js";
import { versionsPage } from "./pages/versions.js";
import { welcomePage } from "./pages/welcome.js";
import { zonePage } from "./pages/zone.js";
import { go, href, route } from "./route.js";
import { failed, loading } from "./states.js";
import { askOtherTabs, setToken, token } from "./token.js";

// Each section's pages, by their names in the address. The first opens the section.
const SECTIONS = {
  Support: {
    history: historyPage,
    rolls: (parameters, signal) => historyPage({ show: "rolls", ...parameters }, signal),
    trail: trailPage,
  },
  Inventory: { inventory: inventoryPage },
  Zone: { zone: zonePage },
  Compensation: { compensation: compensationPage },
  Economy: { economy: economyPage, rates: ratesPage },
  Content: { items: itemsPage, tables: tablesPage, odds: oddsPage, versions: versionsPage },
};
const OF_ONE_OWNER = ["Support", "Inventory", "Zone"];
const PAGES = new Map(
  Object.entries(SECTIONS).flatMap(([section, pages]) =>
    Object.entries(pages).map(([name, draw]) => [name, { section, draw }]),
  ),
);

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
  const name = PAGES.has(named) ? named : "history";
  const { section, draw } = PAGES.get(name);
  const needsOwner = OF_ONE_OWNER.includes(section);
  const ownersPage = needsOwner ? Object.keys(SECTIONS[section])[0] : "history";
  document.title = [needsOwner && parameters.owner, section, "Haversack"].filter(Boolean).join(" · ");
  drawMasthead(section, ownersPage);
  show((signal) => (parameters.owner || !needsOwner ? draw(parameters, signal) : welcomePage(ownersPage)));
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

function drawMasthead(current, ownersPage) {
  const links = Object.entries(SECTIONS).map(([section, pages]) =>
    h("a", { href: href(Object.keys(pages)[0]), "aria-current": section === current && "page" }, section),
  );
  setChildren(sections, links);
  setChildren(
    account,
    finder({
      label: "Search owners and items",
      withItems: true,
      choose: (owner) => go(ownersPage, { owner }),
    }),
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
