// A text box with a list of suggestions.

import { h, newId, setChildren } from "./dom.js";

/**
 * `suggest(text, signal)` gives `{ options, note }`, at once or later. An option has a `text` for the box, and
 * `content` to show. `choose` gets the option, or null and the text if Enter is pressed with none. Without it, such
 * an Enter submits the form. The other properties go to the input.
 */
export function picker({ suggest, choose, ...properties }) {
  const list = h("ul", { role: "listbox", id: newId(), "aria-label": "Suggestions" });
  const note = h("p", { class: "muted", role: "status" });
  const popup = h(
    "div",
    { class: "suggestions", hidden: true, onmousedown: (event) => event.preventDefault() },
    list,
    note,
  );
  const input = h("input", {
    role: "combobox",
    "aria-controls": list.id,
    "aria-expanded": "false",
    autocomplete: "off",
    spellcheck: "false",
    maxlength: 128,
    onfocus: () => input.select(),
    onclick: () => popup.hidden && open(""),
    oninput: (event) => event.isTrusted && open(input.value),
    onblur: close,
    onkeydown,
    ...properties,
  });
  let options = [];
  let active = -1;
  let asking, suggesting;

  function open(text) {
    suggesting = ask(text.trim());
  }

  async function ask(text) {
    close();
    asking = new AbortController();
    const { signal } = asking;
    show({ options: [], note: "Searching…" });
    const found = await Promise.resolve(suggest(text, signal)).catch(({ message }) => ({
      options: [],
      note: message,
    }));
    if (!signal.aborted) show(found);
  }

  function show(found) {
    options = found.options;
    const line = (option) =>
      h("li", { role: "option", id: newId(), onclick: () => pick(option) }, option.content);
    setChildren(list, options.map(line));
    note.textContent = found.note ?? "";
    popup.hidden = false;
    input.ariaExpanded = "true";
  }

  function close() {
    asking?.abort();
    activate(-1);
    options = [];
    popup.hidden = true;
    input.ariaExpanded = "false";
  }

  function activate(index) {
    active = index;
    for (const option of list.children) option.ariaSelected = String(option === list.children[index]);
    input.setAttribute("aria-activedescendant", list.children[index]?.id ?? "");
    list.children[index]?.scrollIntoView({ block: "nearest" });
  }

  function pick(option) {
    close();
    if (option) input.value = option.text;
    if (choose) choose(option, input.value.trim());
    else if (!option) input.form?.requestSubmit();
    for (const type of option ? ["input", "change"] : [])
      input.dispatchEvent(new Event(type, { bubbles: true }));
  }

  /** A quick typist's Enter comes before the suggestions. */
  async function pickBest() {
    await suggesting;
    const typed = input.value.trim();
    const best = options.find(({ text, isLastResort }) => text === typed && !isLastResort) ?? options[0];
    pick(options[active] ?? (typed ? best : null) ?? null);
  }

  function onkeydown(event) {
    if (event.key === "ArrowDown" && popup.hidden) open("");
    else if (event.key === "ArrowDown") activate(active + 1 < options.length ? active + 1 : 0);
    else if (event.key === "ArrowUp") activate((active > 0 ? active : options.length) - 1);
    else if (event.key === "Escape" && !popup.hidden) close();
    else if (event.key === "Enter") pickBest();
    else return;
    event.preventDefault();
  }

  return h("div", { class: "finder" }, input, popup);
}

export function hint(text) {
  return h("span", { class: "hint-text small muted" }, text);
}
