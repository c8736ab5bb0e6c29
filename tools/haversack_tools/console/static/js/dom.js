// Builds elements. A string is always text here, never markup.

const SVG = "http://www.w3.org/2000/svg";
let lastId = 0;

export function h(tag, properties = {}, ...children) {
  return fill(document.createElement(tag), properties, children);
}

export function svg(tag, properties = {}, ...children) {
  return fill(document.createElementNS(SVG, tag), properties, children);
}

/** `onclick` and its like are listeners, `vars` are CSS variables, and the rest are attributes. */
function fill(element, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "vars") setVars(element, value);
    else if (name === "class") element.setAttribute(name, present([value]).join(" "));
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of present(children)) element.append(child);
  return element;
}

function present(values) {
  return values.flat(Infinity).filter((value) => value !== false && value != null && value !== "");
}

export function setVars(element, vars) {
  for (const [name, value] of Object.entries(vars)) element.style.setProperty(`--${name}`, value);
}

/** Leaves alone the elements that stay, so that they keep their focus and scroll position. */
export function setChildren(parent, ...children) {
  const wanted = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const staying = new Set(wanted);
  for (const child of [...parent.childNodes]) if (!staying.has(child)) child.remove();
  let next = parent.firstChild;
  for (const child of wanted) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}

export function newId() {
  return `id-${++lastId}`;
}

/** An id that no other tab or visit makes. `crypto.randomUUID` would need HTTPS. */
export function randomId() {
  return crypto.getRandomValues(new Uint32Array(3)).join("-");
}

export function field(label, control) {
  const input = control.querySelector("input:not([type=hidden])") ?? control;
  input.id ||= newId();
  return h("div", { class: "field" }, h("label", { for: input.id }, label), control);
}

export function button(label, onclick, properties = {}) {
  return h("button", { type: "button", onclick, ...properties }, label);
}

/** `options` are pairs of a value and its label. */
export function select(name, options, chosen, properties = {}) {
  const choices = options.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
  return h("select", { name, ...properties }, choices);
}

export function valuesOf(form) {
  return Object.fromEntries(new FormData(form));
}

export function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

/** Puts a floating element beside a rectangle, and keeps it in the window. */
export function placeBeside(element, rect, gap = 12) {
  const { offsetWidth: width, offsetHeight: height } = element;
  const left = rect.right + gap + width <= innerWidth ? rect.right + gap : rect.left - gap - width;
  element.style.left = `${Math.max(gap, left)}px`;
  element.style.top = `${clamp(rect.top, gap, innerHeight - height - gap)}px`;
}

/** Whether a key press is meant for a field, a dialog, a menu or the browser. */
export function isSpokenFor(event) {
  const modified = event.ctrlKey !== event.altKey || event.metaKey; // Both together are AltGr.
  return modified || Boolean(event.target.closest("input, select, textarea, dialog, [role=menu]"));
}

/** Calls `work` once its callers have paused, as a typist does. */
export function afterPause(work, ms = 200) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, ms);
  };
}

export function download(name, text, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
