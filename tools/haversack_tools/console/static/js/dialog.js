// Modal dialogs.

import { button, h, newId, valuesOf } from "./dom.js";
import { explain } from "./toasts.js";

export function showDialog(title, ...content) {
  const heading = h("h2", { id: newId() }, title);
  const dialog = h(
    "dialog",
    { "aria-labelledby": heading.id, onclose: () => dialog.remove() },
    heading,
    content,
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Stays open, and shows why, if `submit` fails. */
export function ask({ title, text, fields = [], confirm, dangerous = false, submit }) {
  const problem = h("p", { class: "problem", role: "alert" });
  const accept = h("button", { class: dangerous ? "danger" : "primary" }, confirm);
  const buttons = h(
    "div",
    { class: "row end" },
    button("Cancel", () => dialog.close()),
    accept,
  );
  const form = h("form", { class: "stack", onsubmit }, text && h("p", {}, text), fields, problem, buttons);
  const dialog = showDialog(title, form);
  return { form, accept };

  async function onsubmit(event) {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    try {
      await submit(valuesOf(form));
      dialog.close();
    } catch (failure) {
      problem.textContent = explain(failure);
    } finally {
      form.ariaBusy = "false";
    }
  }
}
