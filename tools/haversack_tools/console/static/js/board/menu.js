// An item's menu.

import { button, h, placeBeside } from "../dom.js";

export function openMenu(actions, rect, choose) {
  const entries = actions.map((action) => {
    const pick = () => {
      menu.hidePopover();
      choose(action);
    };
    return button([action.label, h("kbd", { "aria-hidden": "true" }, action.key)], pick, {
      role: "menuitem",
    });
  });
  const opener = document.activeElement;
  const menu = h("div", { role: "menu", popover: "auto", onkeydown, onbeforetoggle, ontoggle }, entries);
  document.body.append(menu);
  menu.showPopover();
  placeBeside(menu, rect, 4);
  entries[0].focus();

  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const chosen = actions.findIndex(({ key }) => key.toLowerCase() === event.key.toLowerCase());
    if (step) entries.at((entries.indexOf(document.activeElement) + step) % entries.length).focus();
    else if (chosen >= 0) entries[chosen].click();
    else if (event.key === "Tab") menu.hidePopover();
    else return;
    event.preventDefault();
  }

  function onbeforetoggle({ newState }) {
    if (newState === "closed") opener.focus({ preventScroll: true });
  }

  function ontoggle({ newState }) {
    if (newState === "closed") menu.remove();
  }
}
