import type { Node } from "@takumi-rs/core";
import type { Captions } from "../../plan/wanted.ts";
import { type Box, boundsOf, contains, intersection, isEmpty } from "../frame.ts";
import { hasAttribute, nodesIn } from "../styles/document.ts";
import type { Sheet } from "./sheet.ts";
import { holds, letterCorners, type Part, runsOf, scaleOf, surveyOf } from "./survey.ts";

/** Pixels, in a frame whose short side is 1080. */
export const SMALLEST_TEXT = 22;

const FLAWS = {
  shortened: "is shortened",
  cut: "is cut off",
  overflows: "overflows its box",
  small: `is smaller than ${SMALLEST_TEXT} px`,
  unsafe: "leaves the safe zone",
  unseen: "is never visible",
};
type Flaw = keyof typeof FLAWS;

export interface CaptionProblem {
  caption: string;
  /** Follows the caption's name in a sentence. */
  problem: string;
}

/** The captions that can be read in one frame. */
export interface Reading {
  frame: number;
  captions: Set<string>;
}

const SAMPLES = 6;
const SLACK = 3;
/** These must be drawn whole wherever a template has them. */
const ESSENTIAL = ["price", "legal"];

/** The characters that are drawn, in one spelling whatever `text-transform` and the language do to them. */
function lettersOf(text: string): string {
  const folded = text.normalize("NFKD").toUpperCase().toLowerCase();
  return folded.replace(/[\s\p{M}\p{Cc}\p{Default_Ignorable_Code_Point}\u2010-]/gu, "").replaceAll("ς", "σ");
}

/** Order is left out, since runs come in the order in which they are drawn. */
function hasAllOf(drawn: string, wanted: string): boolean {
  const counts = new Map<string, number>();
  for (const letter of drawn) counts.set(letter, (counts.get(letter) ?? 0) + 1);
  return [...wanted].every((letter) => {
    const left = counts.get(letter) ?? 0;
    counts.set(letter, left - 1);
    return left > 0;
  });
}

/** A caption's text, or one item of its list. */
interface Item {
  caption: string;
  letters: string;
  /** What the style printed of it. */
  printed: string;
  isPrinted: boolean;
}

/** Liquid may have split a caption, added to it, or cut it and put dots. */
function itemBehind(printed: string, items: Item[]): Item | undefined {
  const letters = lettersOf(printed);
  const stem = letters.replace(/\.{3}$/, "");
  const exact = items.filter((item) => item.letters === letters);
  const partOf = items.filter((item) => stem && item.letters.includes(stem));
  const unfinished = (list: Item[]) =>
    list.find((item) => item.isPrinted && !hasAllOf(item.printed, item.letters)) ??
    list.find((item) => !item.isPrinted && item.letters.startsWith(stem)) ??
    list[0];
  return unfinished(exact) ?? unfinished(partOf) ?? items.find((item) => letters.includes(item.letters));
}

/** Judges where and how large a video's captions are drawn, one sheet at a time. */
export class Legibility {
  readonly #items: Item[];
  readonly #safeZone: Box;
  readonly #flaws = new Map<string, Flaw>();
  readonly #seen = new Set<string>();
  readonly #laidOut = new Set<string>();

  constructor(captions: Captions, safeZone: Box) {
    this.#safeZone = safeZone;
    this.#items = Object.entries(captions)
      .flatMap(([caption, value]) => [value].flat().map((text) => ({ caption, letters: lettersOf(text) })))
      .filter(({ letters }) => letters)
      .map((item) => ({ ...item, printed: "", isPrinted: false }));
  }

  /** Looks at frames spread over the sheet's time. A text may be amiss while it comes and goes, but not for most of it. */
  async read(sheet: Sheet, frames: number, samples = SAMPLES): Promise<Reading[]> {
    const items = this.#itemsIn(sheet);
    const survey = await surveyOf(sheet);
    const verdicts = new Map<Node, (Flaw | undefined)[]>();
    const readings: Reading[] = [];
    for (let sample = 1; sample <= samples; sample++) {
      const frame = Math.max(0, Math.ceil((frames * sample) / samples) - 1);
      const captions = new Set<string>();
      for (const part of await survey.at(frame)) {
        for (const text of part.traits.texts) {
          const item = items.get(text);
          if (!item) continue;
          this.#laidOut.add(item.caption);
          const flaw = await this.#flawOf(sheet, part, lettersOf(sheet.printed.get(text) ?? ""));
          if (flaw !== "unseen") verdicts.set(text, [...(verdicts.get(text) ?? []), flaw]);
          if (!flaw) captions.add(item.caption);
        }
      }
      readings.push({ frame, captions });
    }
    for (const [text, all] of verdicts) {
      const { caption } = items.get(text) as Item;
      const flaws = all.filter((flaw) => flaw !== undefined);
      this.#seen.add(caption);
      if (flaws.length > all.length / 2) this.#flaws.set(caption, flaws[flaws.length >> 1] as Flaw);
    }
    return readings;
  }

  /** Once every sheet is read. A caption that the style leaves out on purpose is none, unless it is essential. */
  get problems(): CaptionProblem[] {
    const flaws = new Map(this.#flaws);
    for (const { caption, letters, printed, isPrinted } of this.#items) {
      const isExpected = this.#laidOut.has(caption) || ESSENTIAL.includes(caption);
      const hasTwin = this.#items.some((item) => item.letters === letters && this.#seen.has(item.caption));
      if (isExpected && !hasTwin) flaws.set(caption, "unseen");
      else if (isPrinted && !hasAllOf(printed, letters)) flaws.set(caption, "shortened");
    }
    return [...flaws].map(([caption, flaw]) => ({ caption, problem: FLAWS[flaw] }));
  }

  #itemsIn({ root, printed }: Sheet): Map<Node, Item> {
    const nodes = nodesIn(root);
    const decoration = new Set(nodes.filter((node) => hasAttribute(node, "aria-hidden")).flatMap(nodesIn));
    const items = new Map<Node, Item>();
    for (const node of nodes) {
      const text = decoration.has(node) ? undefined : printed.get(node);
      const item = text && lettersOf(text) && itemBehind(text, this.#items);
      if (!item) continue;
      item.printed += lettersOf(text);
      item.isPrinted = true;
      items.set(node, item);
    }
    return items;
  }

  async #flawOf({ engine }: Sheet, part: Part, letters: string): Promise<Flaw | undefined> {
    const all = runsOf(part).map((run) => ({ ...run, letters: lettersOf(run.text) }));
    const runs = all.filter((run) => run.letters && (letters.includes(run.letters) || run.letters.includes(letters)));
    const corners = (runs.length > 0 ? runs : all).flatMap((run) => letterCorners(part, run));
    const bounds = boundsOf(corners);
    if (part.opacity < 0.5 || isEmpty(intersection(bounds, part.clip))) return "unseen";
    if (!hasAllOf(all.map((run) => run.letters).join(""), letters)) return "shortened";

    let isInFlow = true;
    for (let box: Part | undefined = part; box?.parent; box = box.parent) {
      if (box.traits.clips && !holds(box, corners, SLACK)) return "cut";
      if (isInFlow && box.measured.height > 0 && !holds(box, corners, SLACK)) return "overflows";
      isInFlow &&= !box.traits.isFloating;
    }
    if (!contains(part.clip, bounds, SLACK)) return "cut";
    const longest = runs.toSorted((a, b) => b.letters.length - a.letters.length)[0];
    const letter = longest && (/[\p{L}\p{N}]/u.exec(longest.text)?.[0] ?? "x");
    if (letter && (longest.height * scaleOf(part)) / (await engine.lineHeightOf(letter)) < SMALLEST_TEXT - 0.5)
      return "small";
    return contains(this.#safeZone, bounds, SLACK) ? undefined : "unsafe";
  }
}
