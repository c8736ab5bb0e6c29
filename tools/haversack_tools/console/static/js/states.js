// What a part of the page shows while it has nothing else: loading, empty or failed.

import { button, h, setChildren } from "./dom.js";

export function loading(text = "Loading…") {
  return h("div", { class: "state", role: "status" }, h("span", { class: "spinner" }), text);
}

export function empty(title, advice, ...controls) {
  return h(
    "div",
    { class: "state" },
    h("h2", {}, title),
    h("p", {}, advice),
    h("div", { class: "row" }, controls),
  );
}

export function failed(failure, retry) {
  const title = failure.unanswered ? "No answer" : "That did not work";
  const parts = [h("h2", {}, title), h("p", {}, failure.message), retry && button("Try again", retry)];
  return h("div", { class: "state failed", role: "alert" }, parts);
}

/** Fills an element from calls that take time. Only the latest counts, and what is on show dims meanwhile. */
export class Outlet {
  element = h("div", { class: "outlet" });
  #latest = 0;

  async show(draw) {
    const turn = ++this.#latest;
    if (!this.element.firstChild || this.element.querySelector(":scope > .failed"))
      setChildren(this.element, loading());
    this.element.ariaBusy = "true";
    const content = await draw().catch((failure) => failed(failure, () => this.show(draw)));
    if (turn !== this.#latest) return;
    this.element.ariaBusy = "false";
    setChildren(this.element, content);
  }
}
