import type { Captions } from "../../plan/wanted.ts";

/* Which caption a printed text came from. Liquid may have split a caption, joined it to another, or cut it. */

/** A caption's text, or one item of its list. */
export interface Item {
  caption: string;
  text: string;
  letters: string;
}

/** Starts a subtitle, which may repeat a part of a caption without being one. It is never drawn. */
export const SPOKEN = "\u2063";

/** Letters. A shorter prefix is too common to identify a caption. */
const SHORTEST_PREFIX = 4;

/** The letters and digits, in one spelling whatever `text-transform` and the language do to them. */
export function lettersOf(text: string): string {
  const folded = text.normalize("NFKD").toUpperCase().toLowerCase();
  return folded.replace(/[^\p{L}\p{N}]/gu, "").replaceAll("ς", "σ");
}

/** Order is left out, since runs come in the order in which they are drawn. */
export function hasAllOf(drawn: string, wanted: string): boolean {
  const counts = new Map<string, number>();
  for (const letter of drawn) counts.set(letter, (counts.get(letter) ?? 0) + 1);
  return [...wanted].every((letter) => {
    const left = counts.get(letter) ?? 0;
    counts.set(letter, left - 1);
    return left > 0;
  });
}

export function itemsOf(captions: Captions): Item[] {
  return Object.entries(captions)
    .flatMap(([caption, value]) => [value].flat().map((text) => ({ caption, text, letters: lettersOf(text) })))
    .filter(({ letters }) => letters);
}

function sharedStart(one: string, other: string): number {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}

/** `begun` has what was printed so far of each item, in this scene. */
export function itemsBehind(printed: string, items: Item[], begun: Map<Item, string>): Item[] {
  const letters = lettersOf(printed);
  if (!letters || printed.includes(SPOKEN)) return [];
  const goesOn = [...begun].find(([item, soFar]) => item.letters.startsWith(soFar + letters))?.[0];
  if (goesOn) return [goesOn];
  const same = items.filter((item) => item.letters === letters);
  if (same.length > 0) return same;
  const partOf =
    items.find((item) => item.letters.startsWith(letters)) ?? items.find((item) => item.letters.includes(letters));
  if (partOf) return [partOf];
  const cut = items.filter((item) => sharedStart(item.letters, letters) >= SHORTEST_PREFIX).slice(0, 1);
  const within = items.filter((item) => letters.includes(item.letters));
  return within.length > 0 ? within : cut;
}

/** Whether the text is only a piece of a caption, as after `split`. */
export function isFragment(text: string, items: Item[]): boolean {
  const letters = lettersOf(text);
  return !items.some((item) => item.letters === letters) && items.some((item) => item.letters.includes(letters));
}
