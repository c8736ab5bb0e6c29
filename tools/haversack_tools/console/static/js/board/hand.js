// Turns clicks and drags into moves. What a move means, and whether it is allowed, is for the SDK's cursor to say.

import { limitOfEditing } from "../game.js";
import { announce, patiently, report, toast } from "../toasts.js";
import { Overlay } from "./overlay.js";

export class Hand {
  /** Where the mouse is, or null while the keyboard is in use. */
  pointer = null;

  #board;
  #link;
  #overlay;
  #dragged = null;
  #turn = Promise.resolve();
  #preview = { key: "", answer: null, pending: false };

  constructor(board, signal) {
    this.#board = board;
    this.#link = board.link;
    this.#overlay = new Overlay(board.element, signal);
  }

  /** What is dragged, or else what the cursor holds. */
  get load() {
    const { player, held, rotation } = this.#link;
    const source = this.#dragged ?? { owner: player, id: held, rotation };
    const owner = this.#link.owners.get(source.owner);
    const item = owner?.items.get(source.id);
    if (!item) return null;
    return { owner, item, definition: owner.definitions.get(item.definition), rotation: source.rotation };
  }

  aim(pointer = this.pointer) {
    const panel = this.#board.panelOf(
      pointer ? document.elementFromPoint(pointer.x, pointer.y) : document.activeElement,
    );
    return (
      panel && {
        panel,
        ...(pointer ? panel.spotAt(pointer.x, pointer.y, this.load) : panel.spotAtCaret(this.load)),
      }
    );
  }

  /** Gestures run one by one, so that each sees what the one before did, however fast they come. */
  inTurn(gesture) {
    this.#turn = this.#turn
      .then(() => patiently(gesture))
      .catch(report)
      .then(() => this.refresh());
  }

  play(move) {
    this.inTurn(() => this.#send(move));
  }

  /** Without a pointer, at the caret. */
  async click(pointer) {
    const aim = this.aim(pointer);
    if (!aim) return;
    const { panel, item } = aim;
    if (this.load) return this.#putDown(aim);
    if (!item) return panel.moveSite?.(panel.view.toMap(aim.spot.point));
    if (limitOfEditing()) return toast(limitOfEditing(), "bad");
    panel.moveCaretTo?.(item);
    if (panel.own) return this.#send({ do: "hold", item: item.id });
    if (item.at.point) return this.#pickUp(panel, item);
    this.#lift(aim); // Another owner's item cannot be held, so this starts a drag that the next click ends.
  }

  startDrag(pointer) {
    const aim = this.aim(pointer);
    if (!this.load && aim?.item && !limitOfEditing()) this.#lift(aim);
  }

  async endDrag(pointer) {
    const aim = this.aim(pointer);
    try {
      if (aim && this.load) await this.#putDown(aim);
      else if (aim?.item && limitOfEditing()) toast(limitOfEditing(), "bad");
    } finally {
      this.#dragged = null;
    }
  }

  async rotate() {
    if (this.#dragged) this.#dragged.rotation = (this.#dragged.rotation + 1) % 4;
    else if (this.load) await this.#send({ do: "rotate" });
  }

  async cancel() {
    if (this.#dragged) this.#dragged = null;
    else if (this.load) await this.#send({ do: "cancel" });
  }

  refresh() {
    if (!this.load) this.#dragged = this.#preview.answer = null;
    const { load } = this;
    const aim = this.aim();
    const verdict = aim && load ? this.#previewOf(this.#moveTo(aim)) : null;
    this.#overlay.draw({ aim, load, verdict, pointer: this.pointer });
  }

  #lift({ panel, item }) {
    this.#dragged = { owner: panel.owner.id, id: item.id, rotation: item.at.cell?.rotation ?? 0 };
  }

  #moveTo({ panel, spot }) {
    const at = { owner: panel.owner.id, container: panel.container.id, ...spot };
    return this.#dragged
      ? { do: "drag", item: this.#dragged.id, source: this.#dragged.owner, at }
      : { do: "click", at };
  }

  async #putDown(aim) {
    const { action, message } = await this.#send(this.#moveTo(aim));
    if (["buy", "sell"].includes(action)) toast(`Done: ${message}`);
    this.#dragged = null;
  }

  async #pickUp(panel, item) {
    const { message, left_over } = await this.#link.send({
      do: "pickup",
      zone: panel.owner.id,
      item: item.id,
    });
    toast(message, left_over ? "bad" : "good");
  }

  async #send(move) {
    const answer = await this.#link.send(move);
    if (answer.message) announce(`Done: ${answer.message}`);
    return answer;
  }

  /** One question at a time. Until its answer comes the last one stands, so that nothing flickers. */
  #previewOf(move) {
    const preview = this.#preview;
    const key = JSON.stringify([move, this.#link.version]);
    if ((key !== preview.key || !preview.answer) && !preview.pending) {
      Object.assign(preview, { key, pending: true });
      const showAnswer = (answer) => {
        Object.assign(preview, { answer, pending: false });
        this.refresh();
      };
      this.#link
        .send({ ...move, preview: true })
        .then(showAnswer, ({ message }) => showAnswer({ action: "reject", message }));
    }
    return preview.answer;
  }
}
