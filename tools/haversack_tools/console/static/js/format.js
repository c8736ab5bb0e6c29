// Numbers, names and times as people read them.

export function amount(number) {
  return number.toLocaleString("en-US", { maximumFractionDigits: 3 });
}

/** Short enough for the corner of a cell. */
export function shortAmount(number) {
  return number < 10000 ? String(number) : number.toLocaleString("en-US", { notation: "compact" });
}

export function counted(number, noun) {
  return `${amount(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** "main_hand" is "Main hand". */
export function words(id) {
  return id.replaceAll("_", " ").replace(/^./u, (first) => first.toUpperCase());
}

export function utc(timeMs) {
  return new Date(timeMs).toISOString().slice(0, 19).replace("T", " ");
}

export function fromNow(timeMs) {
  const seconds = Math.max(0, (timeMs - Date.now()) / 1000);
  const units = Object.entries({ day: 86400, hour: 3600, minute: 60 });
  const [unit, length] = units.find(([, length]) => seconds >= 2 * length) ?? ["second", 1];
  return `in ${counted(Math.round(seconds / length), unit)}`;
}

export function signed(number) {
  return number.toLocaleString("en-US", { signDisplay: "exceptZero" }).replace("-", "−");
}

export function day(timeMs) {
  return new Date(timeMs).toLocaleDateString("en-US", { month: "short", day: "numeric", timeZone: "UTC" });
}
