import type { Node } from "@takumi-rs/core";
import type { Captions } from "../../plan/wanted.ts";
import { type Box, boundsOf, contains, FPS, intersection, isEmpty } from "../frame.ts";
import { nodesIn } from "../styles/document.ts";
import { hasAllOf, type Item, itemsBehind, itemsOf, lettersOf } from "./printed-captions.ts";
import { withoutInlineBoxes } from "./probes.ts";
import type { Sheet } from "./sheet.ts";
import { cornersOf, holds, letterCorners, type Part, runsOf, scaleOf, surveyOf } from "./survey.ts";

/** Pixels, in a frame whose short side is 1080. */
const SMALLEST_TEXT = 22;

const FLAWS = {
  shortened: "is shortened",
  cut: "is cut off",
  overflows: "overflows its box",
  small: `is smaller than ${SMALLEST_TEXT} px`,
  unsafe: "leaves the safe zone",
  scrambled: "has a number that is broken or out of order",
  unseen: "is never visible",
  brief: "is visible for only a moment",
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

const SAMPLES = { aSecond: 3, fewest: 6 };
const SLACK = 3;
/** These must be drawn whole wherever a template has them, and for this long, or for a third of a shorter video. */
const ESSENTIAL = { captions: ["price", "legal"], seconds: 0.5 };
const NUMBER = /\p{Nd}+(?:[.,٫٬'’\u00a0\u202f]\p{Nd}+)*/gu;

const isEssential = ({ caption }: Item) => ESSENTIAL.captions.includes(caption);
const digitsOf = (text: string) => text.replace(/\P{Nd}/gu, "");

/** Whether each of the item's numbers stands on one line, with its digits from left to right. */
function hasNumbersInOrder(item: Item, parts: Part[]): boolean {
  const runs = parts
    .flatMap((part) =>
      runsOf(part).map((run) => ({ digits: digitsOf(run.text), ...boundsOf(letterCorners(part, run)) })),
    )
    .filter(({ digits }) => digits)
    .sort((a, b) => a.x - b.x);
  // Raised cents are still on their line.
  const isBeside = (one: Box, other: Box) =>
    Math.abs(one.y + one.height / 2 - other.y - other.height / 2) < 1.2 * Math.max(one.height, other.height);
  const lines = runs.map((run) =>
    runs
      .filter((other) => isBeside(run, other))
      .map(({ digits }) => digits)
      .join(""),
  );
  const drawn = [...lines, ...runs.map(({ digits }) => digits)];
  return [...item.text.matchAll(NUMBER)].every(([number]) => drawn.some((line) => line.includes(digitsOf(number))));
}

/** Judges where and how large a video's captions are drawn, one sheet at a time. */
export class Legibility {
  readonly #items: Item[];
  readonly #safeZone: Box;
  readonly #duration: number;
  readonly #flaws = new Map<string, Flaw>();
  /** What all sheets together printed of each item. */
  readonly #printed = new Map<Item, string>();
  readonly #secondsSeen = new Map<Item, number>();

  constructor(captions: Captions, safeZone: Box, duration: number) {
    this.#items = itemsOf(captions);
    this.#safeZone = safeZone;
    this.#duration = duration;
  }

  /** Looks at frames spread over the sheet's time. A text may be amiss while it comes and goes, but not for most of it. */
  async read(sheet: Sheet, frames: number): Promise<Reading[]> {
    const { itemsOfText, whole } = this.#printedIn(sheet);
    const survey = await surveyOf(withoutInlineBoxes(sheet));
    const samples = Math.max(SAMPLES.fewest, Math.ceil((frames / FPS) * SAMPLES.aSecond));
    // For each text as laid out, and for each item's numbers: how it stood whenever it could be seen.
    const verdicts = new Map<Node | Item, { items: Item[]; flaws: (Flaw | undefined)[] }>();
    const note = (subject: Node | Item, items: Item[], flaw: Flaw | undefined) => {
      const flaws = verdicts.get(subject)?.flaws ?? [];
      verdicts.set(subject, { items, flaws: flaw === "unseen" ? flaws : [...flaws, flaw] });
    };
    const readings: Reading[] = [];
    for (let sample = 1; sample <= samples; sample++) {
      const frame = Math.max(0, Math.ceil((frames * sample) / samples) - 1);
      const [shown, amiss] = [new Map<Item, Set<Part>>(), new Set<Item>()];
      for (const part of await survey.at(frame)) {
        for (const text of part.traits.texts.filter((each) => itemsOfText.has(each))) {
          const items = itemsOfText.get(text) as Item[];
          const flaw = await this.#flawOf(sheet, part, lettersOf(sheet.printed.get(text) ?? ""));
          note(text, items, flaw);
          for (const item of items) {
            if (flaw) amiss.add(item);
            if (flaw !== "unseen") shown.set(item, (shown.get(item) ?? new Set()).add(part));
          }
        }
      }
      for (const [item, parts] of shown) {
        this.#secondsSeen.set(item, (this.#secondsSeen.get(item) ?? 0) + frames / FPS / samples);
        if (whole.has(item) && !amiss.has(item))
          note(item, [item], hasNumbersInOrder(item, [...parts]) ? undefined : "scrambled");
      }
      readings.push({
        frame,
        captions: new Set([...shown.keys()].filter((item) => !amiss.has(item)).map(({ caption }) => caption)),
      });
    }
    for (const { items, flaws: all } of verdicts.values()) {
      const flaws = all.filter((flaw) => flaw !== undefined);
      const flaw = all.length === 0 ? "unseen" : flaws.length > all.length / 2 && flaws[flaws.length >> 1];
      for (const { caption } of items) if (flaw) this.#flaws.set(caption, flaw);
    }
    return readings;
  }

  /** Complete once every sheet is read. A style may leave out any caption but an essential one. */
  get problems(): CaptionProblem[] {
    const flaws = new Map(this.#flaws);
    for (const item of this.#items.filter(({ caption }) => !flaws.has(caption))) {
      const [printed, seconds = 0] = [this.#printed.get(item), this.#secondsSeen.get(item)];
      if (printed && !hasAllOf(printed, item.letters)) flaws.set(item.caption, "shortened");
      else if (isEssential(item) && seconds < Math.min(ESSENTIAL.seconds, this.#duration / 3))
        flaws.set(item.caption, seconds > 0 ? "brief" : "unseen");
    }
    return [...flaws].map(([caption, flaw]) => ({ caption, problem: FLAWS[flaw] }));
  }

  /** The items that each of the sheet's texts shows, and those that it has whole. */
  #printedIn({ root, printed }: Sheet) {
    const nodes = nodesIn(root);
    const decoration = new Set(
      nodes.filter(({ attributes }) => attributes?.["aria-hidden"] === "true").flatMap(nodesIn),
    );
    const [itemsOfText, begun] = [new Map<Node, Item[]>(), new Map<Item, string>()];
    for (const node of nodes.filter((each) => printed.has(each) && !decoration.has(each))) {
      const text = printed.get(node) as string;
      const items = itemsBehind(text, this.#items, begun);
      if (items.length > 0) itemsOfText.set(node, items);
      for (const item of items) begun.set(item, (begun.get(item) ?? "") + lettersOf(text));
    }
    const whole = new Set<Item>();
    for (const [item, letters] of begun) {
      this.#printed.set(item, (this.#printed.get(item) ?? "") + letters);
      // A headline may be spread over scenes, and a price or a legal line may not.
      if (hasAllOf(letters, item.letters)) whole.add(item);
      else if (isEssential(item)) this.#flaws.set(item.caption, "shortened");
    }
    return { itemsOfText, whole };
  }

  async #flawOf({ engine }: Sheet, part: Part, letters: string): Promise<Flaw | undefined> {
    const all = runsOf(part).map((run) => ({ ...run, letters: lettersOf(run.text) }));
    const own = all.filter((run) => run.letters && (letters.includes(run.letters) || run.letters.includes(letters)));
    const runs = own.length > 0 ? own : all;
    const corners = runs.flatMap((run) => letterCorners(part, run));
    const bounds = boundsOf(corners);
    if (part.opacity < 0.5 || isEmpty(intersection(bounds, part.clip))) return "unseen";
    if (!hasAllOf(all.map((run) => run.letters).join(""), letters)) return "shortened";

    const longest = runs.toSorted((a, b) => b.letters.length - a.letters.length)[0] as (typeof runs)[number];
    const size = longest.height / (await engine.lineHeightOf(/[\p{L}\p{N}]/u.exec(longest.text)?.[0] ?? "x"));
    // A clip must also spare what hangs below the line, or a comma turns into a point.
    const inked = runs.flatMap((run) => cornersOf(part, { ...run, y: run.y + (run.height - size) / 2, height: size }));
    let isInFlow = true;
    for (let box: Part | undefined = part; box?.parent; box = box.parent) {
      if (box.traits.clips && !holds(box, inked, SLACK)) return "cut";
      if (isInFlow && box.measured.height > 0 && !holds(box, corners, SLACK)) return "overflows";
      isInFlow &&= !box.traits.isFloating;
    }
    if (!contains(part.clip, bounds, SLACK)) return "cut";
    if (size * scaleOf(part) < SMALLEST_TEXT - 0.5) return "small";
    return contains(this.#safeZone, bounds, SLACK) ? undefined : "unsafe";
  }
}
