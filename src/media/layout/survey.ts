import type { MeasuredNode, Node } from "@takumi-rs/core";
import { type Box, boundsOf, intersection, type Point, wholeOf } from "../frame.ts";
import { hasInlineBoxes, measureAtRest, opacityOf, opacityProbe, probeTraits, type Traits } from "./probes.ts";
import { type Sheet, timeOf } from "./sheet.ts";

/** One box of a sheet at one time. */
export interface Part {
  measured: MeasuredNode;
  traits: Traits;
  parent?: Part;
  opacity: number;
  /** Differs whenever the opacity of an inline element within it does. */
  inlineOpacity: string;
  /** What its ancestors leave of the frame. */
  clip: Box;
}

/** Each gives every box, parents first. */
export interface Survey {
  /** Whether every element that may move has a box of its own in it. */
  isComplete: boolean;
  at(frame: number): Promise<Part[]>;
  /** As it is laid out with no animation. */
  atRest(): Promise<Part[]>;
}

const PLAIN: Traits = {
  clips: false,
  isFloating: false,
  isPositioned: false,
  texts: [],
  contentOffset: { x: 0, y: 0 },
  children: [],
};

/** The corners of a rectangle of the part, in the frame. */
export function cornersOf({ measured }: Part, { x, y, width, height }: Box = wholeOf(measured)): Point[] {
  const [a, b, c, d, e, f] = measured.transform;
  return [x, x + width].flatMap((left) =>
    [y, y + height].map((top) => ({ x: a * left + c * top + e, y: b * left + d * top + f })),
  );
}

/** The box around the part, in the frame. */
export function boxOf(part: Part): Box {
  return boundsOf(cornersOf(part));
}

/** The part's text runs, measured from its own corner. */
export function runsOf({ measured, traits: { contentOffset } }: Part): (Box & { text: string })[] {
  return measured.runs.map((run) => ({ ...run, x: run.x + contentOffset.x, y: run.y + contentOffset.y }));
}

/** A run is as high as its font's tallest signs. Letters fill about this share of it, around the middle. */
const LETTER_BAND = 0.44;

/** The corners, in the frame, of what the letters of one of the part's runs fill. */
export function letterCorners(part: Part, { x, y, width, height }: Box): Point[] {
  return cornersOf(part, { x, y: y + (height * (1 - LETTER_BAND)) / 2, width, height: height * LETTER_BAND });
}

export function scaleOf({
  measured: {
    transform: [a, b, c, d],
  },
}: Part): number {
  return Math.sqrt(Math.abs(a * d - b * c));
}

/** Whether points of the frame lie in the part, however it is turned. */
export function holds({ measured: { transform, width, height } }: Part, points: Point[], slack: number): boolean {
  const [a, b, c, d, e, f] = transform;
  const determinant = a * d - b * c;
  return points.every(({ x, y }) => {
    const [left, top] = [(d * (x - e) - c * (y - f)) / determinant, (a * (y - f) - b * (x - e)) / determinant];
    return left >= -slack && top >= -slack && left <= width + slack && top <= height + slack;
  });
}

/** Follows the sheet's styles as they change, but not nodes that are added to it. */
export async function surveyOf(sheet: Sheet): Promise<Survey> {
  const { engine, stylesheet, view, root } = sheet;
  const rootTraits = await probeTraits(sheet);
  // Takumi reads each image that it is given, every time. A placed photo's size is in its style.
  const images = view.images?.filter(({ isSized }) => !isSized);
  const opacityAt = opacityProbe(sheet);

  function partsOf(tree: MeasuredNode, opacities?: MeasuredNode): Part[] {
    const parts: Part[] = [];
    const visit = (
      measured: MeasuredNode,
      traits: Traits,
      faded: MeasuredNode | undefined,
      clip: Box,
      parent?: Part,
    ) => {
      const opacity = faded ? opacityOf(faded) : (parent?.opacity ?? 1);
      const inlineOpacity = faded?.runs.map(({ width }) => width).join() ?? "";
      const part = { measured, traits, parent, opacity, inlineOpacity, clip };
      parts.push(part);
      const inner = traits.clips ? intersection(clip, boxOf(part)) : clip;
      for (const [index, child] of measured.children.entries())
        visit(child, traits.children[index] ?? PLAIN, faded?.children[index], inner, part);
    };
    visit(tree, rootTraits, opacities, wholeOf(view));
    return parts;
  }

  const elementsIn = ({ element, children }: Traits): (Node | undefined)[] => [
    element,
    ...children.flatMap(elementsIn),
  ];
  return {
    isComplete: !hasInlineBoxes(sheet, new Set(elementsIn(rootTraits))),
    async at(frame) {
      const timeMs = timeOf(frame);
      return partsOf(
        await engine.measure(root, { ...view, images, css: [stylesheet.css], timeMs }),
        await opacityAt(timeMs),
      );
    },
    atRest: async () => partsOf(await measureAtRest(sheet)),
  };
}
