import type { Node } from "@takumi-rs/core";
import type { Point } from "../frame.ts";
import type { Sheet } from "../layout/sheet.ts";
import type { Scene } from "../layout/storyboard.ts";
import { motionless } from "../layout/stylesheet.ts";
import { surveyOf } from "../layout/survey.ts";
import { childrenOf } from "../styles/document.ts";

/* A scene that fades or slides in as a whole is drawn in its place, and faded or moved afterwards, which costs far less. */

export interface Pose extends Point {
  opacity: number;
}

export const IN_PLACE: Pose = { x: 0, y: 0, opacity: 1 };

interface Transition {
  /** The scene without what the poses do to it. */
  sheet: Sheet;
  /** Its box alone, solid: as far as that covers the scenes below, its footage shows. */
  mask: Sheet;
  /** One for each of its first frames. In the others it is in place. */
  poses: Pose[];
}

const MOVES_OR_FADES = /^(transform|translate|rotate|scale|opacity|animation-timing-function)$/;
/** After its overlap, a scene is looked at this often to see that it stays in place. */
const FRAMES_BETWEEN_LOOKS = 6;

function solid(node: Node): Node {
  return { ...node, type: "container", children: [], style: { ...node.style, background: "#000" } };
}

/** The other top elements are changed too, and stay hidden. */
function withScene(sheet: Sheet, change: (section: Node) => Node): Sheet {
  const body = childrenOf(sheet.root)[0] as Node;
  const children: Node[] = [{ ...body, type: "container", children: childrenOf(body).map(change) }];
  return { ...sheet, root: { ...sheet.root, type: "container", children } };
}

/** `overlap` is for how many frames the scene before it is still on screen. */
export async function transitionOf({ sheet, start, end }: Scene, overlap: number, scale: number): Promise<Transition> {
  const mask = withScene(sheet, solid);
  const asWritten = { sheet, mask, poses: [] };
  const animatesMore = [...sheet.stylesheet.animated].some((property) => !MOVES_OR_FADES.test(property));
  if (overlap <= 0 || animatesMore) return asWritten;
  const survey = await surveyOf(mask);
  const poses: Pose[] = [];
  for (let frame = 0; frame < end - start; frame++) {
    const isSettling = frame < overlap + 2;
    if (!isSettling && (end - start - 1 - frame) % FRAMES_BETWEEN_LOOKS > 0) continue;
    const { opacity = 1, measured } = (await survey.at(frame))[2] ?? {};
    const [a, b, c, d, x = 0, y = 0] = measured?.transform ?? [];
    const isInPlace = opacity > 0.999 && Math.hypot(x, y) < 0.5;
    // One that moves later may be bringing in what lies beyond its edges.
    if (a !== 1 || b !== 0 || c !== 0 || d !== 1 || (!isInPlace && frame > overlap)) return asWritten;
    if (isSettling) poses.push({ opacity: Math.min(1, opacity), x: Math.round(x * scale), y: Math.round(y * scale) });
  }
  return { sheet: withScene(sheet, motionless), mask: withScene(mask, motionless), poses };
}
