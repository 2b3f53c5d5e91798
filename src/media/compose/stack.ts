import type { Sheet } from "../layout/sheet.ts";
import type { Scene, Storyboard } from "../layout/storyboard.ts";
import { framesWithin, joined, type Span } from "../styles/timeline.ts";
import type { Canvas, Surface } from "./motion.ts";
import type { Plane } from "./plane.ts";
import { BEHIND, fadeBack, releaseBitmaps, SAVED } from "./rows.ts";
import { Sprite } from "./sprite.ts";
import { planeOf, surfacesOf, wholePlaneOf } from "./surfaces.ts";
import { IN_PLACE, type Pose, transitionOf } from "./transition.ts";

/** One sheet, ready to be drawn. */
interface Group {
  surfaces: Surface[];
  /** Shows the footage again, through the scenes below. */
  mask?: Plane;
  poses?: Pose[];
}

/** A sheet in one frame. */
export interface Level {
  group: Group;
  /** On the sheet's own clock. Undefined for one that never changes. */
  frame: number | undefined;
  pose: Pose;
}

export function surfacesIn({ group: { surfaces, mask } }: Level): Surface[] {
  return mask ? [mask, ...surfaces] : surfaces;
}

/** Says what lies over what in each frame. A sheet is prepared when it first shows, and released after its last frame. */
export class Stacks {
  readonly #board: Storyboard;
  readonly #canvas: Canvas;
  readonly #standIn: Sheet | undefined;
  readonly #footage: Span[];
  readonly #groups = new Map<Sheet, Group>();
  /** The sheets whose photos have been put in their places. */
  readonly #placed: Set<Sheet>;
  readonly #takesShortCuts: boolean;

  /** Without `standIn`, frames are clear where footage is to show. Sprites and poses, the short cuts, pay off only over many frames. */
  constructor(
    board: Storyboard,
    canvas: Canvas,
    { standIn, takesShortCuts }: { standIn?: Sheet; takesShortCuts: boolean },
  ) {
    this.#board = board;
    this.#canvas = canvas;
    this.#standIn = standIn;
    this.#takesShortCuts = takesShortCuts;
    this.#footage = joined(board.scenes.filter(({ hasFootage }) => hasFootage));
    this.#placed = new Set(standIn ? [standIn] : []);
  }

  /** From the bottom up. */
  async at(index: number): Promise<Level[]> {
    const { scenes, ground, layers, frames } = this.#board;
    const onScreen = scenes.filter(({ start, end }) => start <= index && index < end);
    const standIn = onScreen.some(({ hasFootage }) => hasFootage) ? this.#standIn : undefined;
    const shown = [standIn, ground, layers, ...onScreen.map(({ sheet }) => sheet)];
    for (const sheet of this.#groups.keys()) if (!shown.includes(sheet)) this.#groups.delete(sheet);
    const surfaces = [...this.#groups.values()].flatMap((group) => group.surfaces);
    releaseBitmaps(surfaces.flatMap((surface) => (surface instanceof Sprite ? surface.bitmap : [])));

    const stack: Level[] = [];
    const add = async (sheet: Sheet, frame: number | undefined, prepare: () => Promise<Group>) => {
      // The planes of past scenes are megabytes outside the heap, which V8 is slow to free.
      if (!this.#groups.has(sheet) && index > 0 && this.#takesShortCuts) globalThis.gc?.();
      if (!this.#placed.has(sheet)) await this.#board.pictures.place(sheet);
      this.#placed.add(sheet);
      const group = this.#groups.get(sheet) ?? (await prepare());
      this.#groups.set(sheet, group);
      stack.push({ group, frame, pose: group.poses?.[frame ?? 0] ?? IN_PLACE });
    };
    if (standIn)
      await add(standIn, framesWithin(this.#footage, index), () => this.#groupOf(standIn, framesWithin(this.#footage)));
    if (!onScreen[0]?.hasFootage)
      await add(ground, undefined, async () => ({ surfaces: [wholePlaneOf(ground, this.#canvas)] }));
    for (const scene of onScreen) await add(scene.sheet, index - scene.start, () => this.#sceneGroup(scene));
    if (layers) await add(layers, index, () => this.#groupOf(layers, frames));
    return stack;
  }

  async #groupOf(sheet: Sheet, frames: number): Promise<Group> {
    return {
      surfaces: this.#takesShortCuts
        ? await surfacesOf(sheet, this.#canvas, frames)
        : [wholePlaneOf(sheet, this.#canvas)],
    };
  }

  async #sceneGroup(scene: Scene): Promise<Group> {
    const { scenes } = this.#board;
    const overlap = (scenes[scenes.indexOf(scene) - 1]?.end ?? 0) - scene.start;
    const { sheet, mask, poses } = await transitionOf(scene, this.#takesShortCuts ? overlap : 0, this.#canvas.scale);
    const group = await this.#groupOf(sheet, scene.end - scene.start);
    return { ...group, poses, mask: scene.hasFootage && overlap > 0 ? await planeOf(mask, this.#canvas) : undefined };
  }

  /** Paints one line of the stack into the row. */
  compose(stack: Level[], x: number, y: number, width: number, row: Int32Array): void {
    const [hasMask, lowest] = [stack.some(({ group }) => group.mask), stack[0]];
    const hides = ({ group, pose }: Level) => pose === IN_PLACE && group.surfaces.some((surface) => surface.hides?.(y));
    const firstSeen = hasMask ? -1 : stack.findLastIndex(hides);
    if (firstSeen < 0) row.fill(0, 0, width);
    if (hasMask) BEHIND.fill(0, 0, width);
    for (const level of firstSeen > 0 ? stack.slice(firstSeen) : stack) {
      const { group, pose } = level;
      if (pose.opacity < 1) SAVED.set(row.subarray(0, width));
      // A scene that slides is cut at its own edges.
      const [from, to] = [Math.max(0, pose.x), Math.min(width + x, this.#canvas.width + pose.x)];
      const start = Math.max(x, from);
      const line = y - pose.y;
      if (start >= to || line < 0 || line >= this.#canvas.height) continue;
      const part = start === x ? row : row.subarray(start - x);
      group.mask?.paintAsMask(part, start - pose.x, line, to - start, BEHIND.subarray(start - x));
      for (const surface of group.surfaces) surface.paint(part, start - pose.x, line, to - start);
      if (pose.opacity < 1) fadeBack(row, width, 1 - pose.opacity);
      if (hasMask && this.#standIn && level === lowest) BEHIND.set(row.subarray(0, width));
    }
  }
}
