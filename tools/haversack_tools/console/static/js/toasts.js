// Short messages about what has just happened.

import { h } from "./dom.js";

const MOST_SHOWN = 3;
const SLOW_MS = 800;
const SECONDS = { good: 4, bad: 9 };

export function toast(text, tone = "good", code = "") {
  const tray = document.getElementById("toasts");
  const element = h("div", { class: ["toast", tone] }, h("span", {}, text), code && h("code", {}, code));
  tray.querySelector(".good")?.remove();
  tray.append(element);
  if (tray.children.length > MOST_SHOWN) tray.firstChild.remove();
  setTimeout(() => element.remove(), SECONDS[tone] * 1000);
}

/** Says so for as long as some work is slow, as when a service is away and its call is being repeated. */
export async function patiently(work) {
  const notice = h("div", { class: "toast waiting" }, "Waiting for an answer…");
  const timer = setTimeout(() => document.getElementById("toasts").append(notice), SLOW_MS);
  try {
    return await work();
  } finally {
    clearTimeout(timer);
    notice.remove();
  }
}

/** Reports the failure of a call that changes nothing. */
export function reportFailedRead(failure) {
  toast(failure.message, "bad", failure.reason);
}

/** Reports the failure of a change, which may have happened if no answer came. */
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
