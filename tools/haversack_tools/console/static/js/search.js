// Finds things by the words that are typed.

/** Those whose texts hold every word, in any case. Exact matches come first, and then those that start so. */
export function matching(things, typed, textsOf) {
  const whole = typed.trim().toLowerCase();
  if (!whole) return things;
  const words = whole.split(/\s+/);
  const ranks = [[], [], []];
  for (const thing of things) {
    const texts = textsOf(thing).map((text) => (text ?? "").toLowerCase());
    if (!words.every((word) => texts.some((text) => text.includes(word)))) continue;
    ranks[texts.includes(whole) ? 0 : texts.some((text) => text.startsWith(whole)) ? 1 : 2].push(thing);
  }
  return ranks.flat();
}
