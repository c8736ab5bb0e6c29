// Short messages about what has just happened.

import { h } from "./dom.js";

const MOST_SHOWN = 3;
const SECONDS = { good: 4, bad: 9 };

export function toast(text, tone = "good", code = "") {
  const tray = document.getElementById("toasts");
  const element = h("div", { class: ["toast", tone] }, h("span", {}, text), code && h("code", {}, code));
  tray.querySelector(".good")?.remove();
  tray.append(element);
  if (tray.children.length > MOST_SHOWN) tray.firstChild.remove();
  setTimeout(() => element.remove(), SECONDS[tone] * 1000);
}

export function report(failure) {
  toast(explain(failure), "bad", failure.reason);
}

/** For a failure of something that would have made a change. */
export function explain(failure) {
  const doubt = "No answer came, so that may or may not have happened. Look before you try again.";
  return failure.unanswered ? `${doubt} (${failure.message})` : failure.message;
}

/** For screen readers only. */
export function announce(text) {
  const announcer = document.getElementById("announcer");
  if (announcer.textContent !== text) announcer.textContent = text;
}
