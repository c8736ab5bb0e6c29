// The WebSocket to this tab's mirror and cursor; live.py is its other end. It reconnects by itself.

import { Failure } from "./api.js";
import { edited } from "./game.js";
import { token } from "./token.js";

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 3000;

export class Link extends EventTarget {
  /** By id. Null for an owner that does not exist. */
  owners = new Map();
  /** "connecting", "live", "reconnecting", "failed" or "closed". */
  status = "connecting";
  failure = null;
  held = null;
  rotation = 0;
  /** Rises with every change. */
  version = 0;

  #greeting;
  #socket;
  #waiting = [];
  #pauseMs = FIRST_PAUSE_MS;
  #timer;

  constructor(owner, others, signal) {
    super();
    this.player = owner;
    this.#greeting = {
      owner,
      others: others.filter(Boolean),
      editing: edited.has(owner),
      reason: edited.get(owner),
    };
    this.#open();
    signal.addEventListener("abort", () => {
      clearTimeout(this.#timer);
      this.#socket.onclose = this.#socket.onmessage = null;
      this.#socket.close();
      this.status = "closed";
      this.#giveUpWaiting("The page was left.");
    });
  }

  /** Resolves with the answer, and rejects with a `Failure` if the move is refused. */
  send(move) {
    if (this.status !== "live") {
      return Promise.reject(new Failure({ reason: "", message: "Not connected, so nothing was sent." }));
    }
    this.#socket.send(JSON.stringify(move));
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
  }

  #open() {
    const url = new URL("api/live", location.href);
    url.protocol = url.protocol.replace("http", "ws");
    this.#socket = new WebSocket(url);
    this.#socket.onopen = () => this.#socket.send(JSON.stringify({ ...this.#greeting, token: token() }));
    this.#socket.onmessage = ({ data }) => this.#take(JSON.parse(data));
    this.#socket.onclose = () => this.#onClose();
  }

  #take(message) {
    if (message.type === "answer") {
      const { resolve, reject } = this.#waiting.shift();
      if (message.reason) reject(new Failure(message));
      else resolve(message);
    } else if (message.type === "failure") {
      this.failure = new Failure(message);
      if (message.reason === "UNAUTHENTICATED") dispatchEvent(new Event("turnedaway"));
    } else {
      for (const { id, changes } of message.owners)
        this.owners.set(id, changes && changed(this.owners.get(id), id, changes));
      Object.assign(this, { held: message.held, rotation: message.rotation, failure: null });
      this.#pauseMs = FIRST_PAUSE_MS;
      this.#become(message.live ? "live" : "reconnecting");
    }
  }

  #onClose() {
    this.#giveUpWaiting("The connection to the console broke.");
    this.held = null;
    if (this.failure && !this.failure.unanswered) return this.#become("failed");
    this.#timer = setTimeout(() => this.#open(), this.#pauseMs);
    this.#pauseMs = Math.min(2 * this.#pauseMs, LONGEST_PAUSE_MS);
    this.#become("reconnecting");
  }

  #giveUpWaiting(message) {
    for (const { reject } of this.#waiting.splice(0)) reject(new Failure({ reason: "UNAVAILABLE", message }));
  }

  #become(status) {
    this.status = status;
    this.version++;
    this.dispatchEvent(new Event("change"));
  }
}

/** A new object for the owner, which shares its unchanged items with the old one. */
function changed(old, id, { whole, items, removed, definitions, ...facts }) {
  const owner = {
    id,
    ...facts,
    items: new Map(whole ? [] : old.items),
    definitions: new Map(whole ? [] : old.definitions),
  };
  for (const itemId of removed) owner.items.delete(itemId);
  for (const item of items) owner.items.set(item.id, item);
  for (const definition of definitions) owner.definitions.set(definition.id, definition);
  owner.contents = Map.groupBy(owner.items.values(), (item) => item.at.container);
  return owner;
}
