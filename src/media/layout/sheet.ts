import type { Node } from "@takumi-rs/core";
import { type Box, FPS } from "../frame.ts";
import type { Engine, View } from "./engine.ts";
import type { Stylesheet } from "./stylesheet.ts";

/** A tree that is laid out and drawn by itself, on its own clock: a scene, or all that stays above the scenes. */
export interface Sheet {
  engine: Engine;
  stylesheet: Stylesheet;
  view: Omit<View, "css" | "timeMs">;
  root: Node;
  /** The text nodes that Liquid printed, with what it printed. */
  printed: Map<Node, string>;
}

export function timeOf(frame: number): number {
  return Math.round((frame * 1000) / FPS);
}

/** Draws a box of the sheet, enlarged by `scale`, at that frame of its own clock. RGBA, not premultiplied. */
export async function drawSheet(
  { engine, stylesheet, view, root }: Sheet,
  frame: number,
  box: Box,
  scale: number,
): Promise<Int32Array> {
  const { x, y, width, height } = box;
  const moved = { transform: `translate(${-x}px, ${-y}px) scale(${scale})`, transformOrigin: "0 0" };
  const tree = { ...root, style: { ...root.style, ...moved } };
  const bytes = await engine.draw(tree, { ...view, width, height, css: [stylesheet.css], timeMs: timeOf(frame) });
  return new Int32Array(bytes.buffer, bytes.byteOffset, width * height);
}
