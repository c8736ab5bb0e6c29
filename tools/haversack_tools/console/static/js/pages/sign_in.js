// Asks for one of the services' tokens.

import { get } from "../api.js";
import { field, h } from "../dom.js";
import { setToken, token } from "../token.js";

export function signInPage() {
  const input = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const problem = h(
    "p",
    { class: "problem", role: "alert" },
    token() && "The services no longer accept your token.",
  );

  async function onsubmit(event) {
    event.preventDefault();
    const secret = input.value.trim();
    try {
      if (/[^!-~]/.test(secret)) throw new Error("A token has no spaces or accents. Check what was pasted.");
      await get("visitor", {}, { secret });
      setToken(secret);
    } catch (failure) {
      problem.textContent = failure.message;
    }
  }

  queueMicrotask(() => input.focus());
  return h(
    "form",
    { class: "panel narrow stack", onsubmit },
    h("h1", {}, "Sign in"),
    h(
      "p",
      { class: "muted" },
      "A reader's token can look, support's can also give and restore, and a game server's can play. Under compose, they are in .env.",
    ),
    field("Token", input),
    problem,
    h("button", { class: "primary" }, "Sign in"),
  );
}
