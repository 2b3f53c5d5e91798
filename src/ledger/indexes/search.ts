import { keys } from "../keys.ts";
import type { Ledger } from "../ledger.ts";

/*
 * Finds products by any part of their id or name. `keys.phrases` has a product's text from each place at which a match
 * may start, so a search is a range of it. Names share their words, and so a plain word is there only from its start:
 * `keys.wordEndings` leads from its inside to that.
 */

const PHRASE_LENGTH = 24;
const LONGEST_TEXT = 200;
/** Less than this is found by looking at every job, which soon fills a page. */
const SHORTEST_BYTES = 3;
const MOST_WORDS = 200;
const PLAIN_WORD = /^[\p{Cased}\p{P}]{1,24}$/u;

/** As a search compares it: in any case, and without accents. */
export function folded(text: string): string {
  const plain = text.normalize("NFKD").replace(/\p{M}/gu, "").normalize().toUpperCase();
  return plain.replace(/[\s\p{C}]+/gu, " ").trim();
}

const phraseOf = (characters: string[], start = 0) => characters.slice(start, start + PHRASE_LENGTH).join("");
const isLongEnough = (text: string) => Buffer.byteLength(text) >= SHORTEST_BYTES;

/** What the two indexes hold for a product. `record` is the id of its slots. */
export function searchMembersOf(record: string, id: string, name: string) {
  const [phrases, endings] = [new Set<string>(), new Set<string>()];
  for (const text of [id, name]) {
    const characters = [...folded(text)].slice(0, LONGEST_TEXT);
    let start = 0;
    for (const word of characters.join("").split(" ")) {
      const letters = [...word];
      const isShared = text !== id && PLAIN_WORD.test(word);
      for (const place of letters.keys()) {
        if (isShared && place > 0) endings.add(`${letters.slice(place).join("")}\t${letters.slice(0, place).join("")}`);
        else phrases.add(phraseOf(characters, start + place));
      }
      start += letters.length + 1;
    }
  }
  return { phrases: [...phrases].filter(isLongEnough).map((phrase) => `${phrase}\t${record}`), endings };
}

/** What follows the tab in each member with the prefix. Undefined where there are more than `most`. */
async function startingWith(ledger: Ledger, index: string, prefixes: string[], most: number) {
  const ranges = prefixes.map((prefix) => [ledger.key(index), `[${prefix}`, `(${prefix}\u{10ffff}`] as const);
  const sizes = await Promise.all(ranges.map((range) => ledger.redis.zlexcount(...range)));
  if (sizes.reduce((sum, size) => sum + size, 0) > most) return undefined;
  const members = await Promise.all(
    ranges.flatMap((range, at) => (sizes[at] ? ledger.redis.zrangebylex(...range) : [])),
  );
  return [...new Set(members.flat().map((member) => member.split("\t")[1] as string))];
}

/** The ids of slots, among which are all whose product has the folded text. Undefined where it is too common to list them. */
export async function slotsMatching(ledger: Ledger, text: string, most: number): Promise<string[] | undefined> {
  const [first, ...rest] = text.split(" ");
  const heads = await startingWith(ledger, keys.wordEndings, [rest.length > 0 ? `${first}\t` : text], MOST_WORDS);
  const starts = heads ? ["", ...heads].map((head) => head + text) : [rest.join(" ")];
  if (!starts.every(isLongEnough)) return undefined;
  const prefixes = new Set(starts.map((start) => phraseOf([...start])));
  return startingWith(ledger, keys.phrases, [...prefixes], most);
}
