import { BLACK, contrast, css, inkOn, type Rgb, WHITE } from "../color.ts";
import type { Box, Size } from "../frame.ts";
import type { Mark } from "./drawing.ts";

const LARGEST = 620;

/** Tone-on-tone rings in the upper corner that is farther from the product, where the safe zone allows no text. */
export function drawOrnament(rings: number, ground: Rgb, frame: Size, stage: Box): Mark[] {
  if (rings === 0) return [];
  const right = frame.width - stage.x - stage.width;
  const onLeft = stage.x > right + 100;
  const radius = Math.floor(Math.min(LARGEST, Math.hypot(onLeft ? stage.x : right, stage.y)));
  // The shade leads away from the ink, so text over it only gains contrast. Near black, there is contrast to spare.
  const [shade, opacity] =
    inkOn(ground) !== WHITE ? [WHITE, 0.45] : contrast(ground, WHITE) > 12 ? [WHITE, 0.1] : [BLACK, 0.27];
  const paint = `fill="${css(shade)}" fill-opacity="${opacity / rings}"`;
  const circles = Array.from(
    { length: rings },
    (_, ring) => `<circle cx="${onLeft ? 0 : radius}" r="${radius * (1 - ring * 0.27)}" ${paint}/>`,
  );
  return [
    {
      cue: "ornament",
      svg: circles.join(""),
      x: onLeft ? 0 : frame.width - radius,
      y: 0,
      width: radius,
      height: radius,
    },
  ];
}
