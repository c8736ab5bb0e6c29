// Boxes that find owners: one for a page's own use, and the search that also finds items.

import { get } from "./api.js";
import { h } from "./dom.js";
import { itemOptions } from "./inputs.js";
import { hint, picker } from "./picker.js";
import { go } from "./route.js";

const TYPING_PAUSE_MS = 150;
const ITEMS_SHOWN = 6;

export function finder({ label, value = "", placeholder = label, choose, withItems = false }) {
  async function suggest(text, signal) {
    const found = await owners(text, signal);
    const items = withItems && text ? itemOptions(text).slice(0, ITEMS_SHOWN) : [];
    const options = [
      ...found.owners.map(({ id, has_ended }) => ({
        text: id,
        content: [h("bdi", {}, id), hint(has_ended ? "gone" : "")],
      })),
      ...items.map((item) => ({ ...item, open: () => go("items", { definition: item.id }) })),
    ];
    if (withItems && found.first_owner_of_item) {
      const open = () => go("trail", { owner: found.first_owner_of_item, item: text });
      options.push({ text, content: [text, hint("one item's trail")], open });
    }
    // The newest owners, and those that left long ago, may be missing from the list.
    const exact = { text, content: [h("bdi", {}, text), hint("this very id")], isLastResort: true };
    const isListed = options.some((option) => option.text === text);
    return {
      options: text && !isListed && options.length ? [...options, exact] : options,
      note: remark(found, text, options),
    };
  }

  function open(option, typed) {
    if (option?.open) option.open();
    else choose(typed);
  }

  return picker({ "aria-label": label, value, placeholder, suggest, choose: open });
}

async function owners(text, signal) {
  await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
  return get("owners", { text }, { signal });
}

function remark({ complete, is_by_prefix }, text, options) {
  if (is_by_prefix && text) return "Without the ledger, an id is found only by its exact start.";
  if (!complete) return "There are more. Keep typing.";
  if (options.length) return "";
  return text ? "Nothing matches. Enter opens this very id." : "There are no owners yet.";
}
