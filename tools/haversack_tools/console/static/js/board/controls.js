// Binds the mouse and the keyboard to a board's hand.

import { isSpokenFor } from "../dom.js";
import { actionsFor } from "./actions.js";
import { showHelp } from "./help.js";
import { openMenu } from "./menu.js";

const DRAG_PIXELS = 6;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export function bindControls(board, signal) {
  const on = (type, listener, capture = false) => addEventListener(type, listener, { signal, capture });
  bindPointer(board, on);
  on("keydown", (event) => {
    const bouncing = event.repeat && !ARROWS[event.key];
    if (!bouncing && !isSpokenFor(event) && onKey(board, event)) event.preventDefault();
  });
  on("keyup", ({ key }) => {
    if (key !== "Tab") return;
    board.hand.pointer = null;
    board.hand.refresh();
  });
  // Each changes what is under the pointer, and none bubbles.
  for (const type of ["scroll", "close"]) on(type, () => board.hand.refresh(), true);
}

function bindPointer(board, on) {
  const { hand } = board;
  const pointerOf = (event) => (hand.pointer = { x: event.clientX, y: event.clientY });
  let press = null;

  on("pointerdown", (event) => {
    press =
      event.button === 0 && board.panelOf(event.target) ? { from: pointerOf(event), dragging: false } : null;
  });
  on("pointermove", (event) => {
    const { x, y } = pointerOf(event);
    if (press && !press.dragging && Math.hypot(x - press.from.x, y - press.from.y) > DRAG_PIXELS) {
      const { from } = press;
      press.dragging = true;
      hand.inTurn(() => hand.startDrag(from));
    }
    hand.refresh();
  });
  on("pointerup", (event) => {
    if (!press) return;
    const [{ dragging }, pointer] = [press, pointerOf(event)];
    press = null;
    hand.inTurn(() => (dragging ? hand.endDrag(pointer) : hand.click(pointer)));
  });
  on("pointercancel", () => {
    if (press?.dragging) hand.inTurn(() => hand.cancel());
    press = null;
  });
  on("contextmenu", (event) => {
    if (!board.panelOf(event.target)) return;
    event.preventDefault();
    const pointer = event.button === 2 ? pointerOf(event) : null;
    const act = () => hand.inTurn(() => (hand.load ? hand.rotate() : showMenu(board, pointer)));
    // Some systems send this while the button is down, and its release would dismiss the menu.
    if (event.buttons === 2) addEventListener("pointerup", act, { once: true });
    else act();
  });
}

/** Returns whether the key was one of the board's. */
function onKey(board, { key, target }) {
  const { hand } = board;
  const panel = board.panelOf(target);
  const letter = key.toUpperCase();
  if (panel && (ARROWS[key] || key === "Enter" || key === " ")) {
    hand.pointer = null;
    hand.inTurn(() => (ARROWS[key] ? step(hand, panel, ARROWS[key]) : hand.click(null)));
  } else if (key === "Escape") hand.inTurn(() => hand.cancel());
  else if (letter === "R") hand.inTurn(() => hand.rotate());
  else if (letter === "M") hand.inTurn(() => showMenu(board, hand.pointer));
  else if (letter === "O") hand.inTurn(() => sort(board));
  else if (["E", "S", "D", "T", "DELETE"].includes(letter)) hand.inTurn(() => act(board, letter));
  else if (key === "[" || key === "]") hand.play({ do: "cycle", backwards: key === "[" });
  else if (/^\d$/.test(key)) hand.play({ do: "select", index: key === "0" ? null : Number(key) - 1 });
  else if (key === "?") showHelp();
  else return false;
  return true;
}

function step(hand, panel, [right, down]) {
  panel.step(right, down, hand.load);
  panel
    .highlight(panel.spotAtCaret(hand.load), hand.load)
    .scrollIntoView({ block: "nearest", inline: "nearest" });
}

function sort({ hand, link }) {
  const panel = hand.aim()?.panel;
  return panel?.own && link.send({ do: "sort", container: panel.container.id });
}

function act(board, key) {
  const aim = board.hand.aim();
  const { owner, item } = board.hand.load ?? { owner: aim?.panel.owner, item: aim?.item };
  return (
    item &&
    actionsFor(board, owner, item)
      .find((action) => action.key.toUpperCase() === key)
      ?.run()
  );
}

function showMenu(board, pointer) {
  const { panel, item } = board.hand.aim(pointer) ?? {};
  if (!item) return;
  const rect = pointer ? new DOMRect(pointer.x, pointer.y) : panel.elementOf(item).getBoundingClientRect();
  openMenu(actionsFor(board, panel.owner, item), rect, (action) => board.hand.inTurn(action.run));
}
