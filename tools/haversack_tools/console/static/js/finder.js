// A box that finds an owner by the start of its id.

import { get } from "./api.js";
import { h, newId, setChildren } from "./dom.js";

const TYPING_PAUSE_MS = 150;

export function finder({ label, value = "", placeholder = label, choose }) {
  const list = h("ul", { role: "listbox", id: newId(), "aria-label": "Owners" });
  const note = h("p", { class: "muted", role: "status" });
  const popup = h(
    "div",
    { class: "suggestions", hidden: true, onmousedown: (event) => event.preventDefault() },
    list,
    note,
  );
  const input = h("input", {
    role: "combobox",
    "aria-label": label,
    "aria-controls": list.id,
    "aria-expanded": "false",
    autocomplete: "off",
    spellcheck: "false",
    maxlength: 128,
    placeholder,
    value,
    onfocus() {
      input.select();
      search("");
    },
    oninput: () => search(input.value),
    onblur: close,
    onkeydown,
  });
  let owners = [];
  let active = -1;
  let timer, searching;

  function search(prefix) {
    close();
    show([], "Searching…");
    searching = new AbortController();
    const { signal } = searching;
    timer = setTimeout(async () => {
      const found = await get("owners", { prefix }, { signal }).catch((failure) => ({ owners: [], failure }));
      if (!signal.aborted) show(found.owners, found.failure?.message ?? remark(found, prefix));
    }, TYPING_PAUSE_MS);
  }

  function show(found, text) {
    owners = found;
    setChildren(
      list,
      owners.map((id) => h("li", { role: "option", id: newId(), onclick: () => pick(id) }, id)),
    );
    note.textContent = text;
    popup.hidden = false;
    input.ariaExpanded = "true";
  }

  function close() {
    clearTimeout(timer);
    searching?.abort();
    activate(-1);
    popup.hidden = true;
    input.ariaExpanded = "false";
  }

  function activate(index) {
    active = index;
    for (const option of list.children) option.ariaSelected = String(option === list.children[index]);
    input.setAttribute("aria-activedescendant", list.children[index]?.id ?? "");
    list.children[index]?.scrollIntoView({ block: "nearest" });
  }

  function pick(id) {
    close();
    choose(id);
  }

  function onkeydown(event) {
    if (event.key === "ArrowDown" && popup.hidden) search(input.value);
    else if (event.key === "ArrowDown") activate(active + 1 < owners.length ? active + 1 : 0);
    else if (event.key === "ArrowUp") activate((active > 0 ? active : owners.length) - 1);
    else if (event.key === "Enter") pick(owners[active] ?? input.value);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  }

  return h("div", { class: "finder" }, input, popup);
}

function remark({ owners, complete }, prefix) {
  if (!complete) return "There may be more. Keep typing, or press Enter to open an exact id.";
  if (owners.length) return "";
  return prefix ? "No owner's id starts with that." : "There are no owners yet.";
}
