import type { Node } from "@takumi-rs/core";
import type { Declarations } from "@takumi-rs/helpers";
import sharp from "sharp";
import type { Engine } from "../layout/engine.ts";
import { layer, type Pixels } from "../photos/decode.ts";

export interface Still extends Pixels {
  seconds: number;
}

export interface Row {
  label: string;
  stills: Still[];
}

const [MARGIN, GAP, LABEL, TIME] = [28, 8, 40, 34];
/** More rows than this stand in two columns. */
const LONGEST_COLUMN = 4;

function text(content: string, left: number, top: number, style: Declarations): Node {
  return { type: "text", text: content, style: { position: "absolute", left, top, fontFamily: "Inter", ...style } };
}

/** Lays the rows out on a dark page, with each frame's time below it. */
export async function drawSheetPage(engine: Engine, rows: Row[]): Promise<Buffer> {
  const columns = rows.length > LONGEST_COLUMN ? 2 : 1;
  const columnWidth = Math.max(...rows.map(({ stills }) => stills.reduce((sum, { width }) => sum + width + GAP, -GAP)));
  const width = columns * (columnWidth + MARGIN) + MARGIN;
  const layers = [];
  let top = MARGIN;
  for (let first = 0; first < rows.length; first += columns) {
    const line = rows.slice(first, first + columns);
    const height = LABEL + Math.max(...line.map(({ stills }) => stills[0]?.height ?? 0)) + TIME;
    const [texts, frames]: [Node[], ReturnType<typeof layer>[]] = [[], []];
    for (const [column, { label, stills }] of line.entries()) {
      let x = MARGIN + column * (columnWidth + MARGIN);
      texts.push(text(label, x, 4, { fontSize: 22, fontWeight: 700, color: "#fff" }));
      for (const still of stills) {
        texts.push(text(`${still.seconds.toFixed(1)} s`, x, LABEL + still.height + 4, { fontSize: 17, color: "#aab" }));
        frames.push(layer(still, { x, y: top + LABEL }));
        x += still.width + GAP;
      }
    }
    const page: Node = {
      type: "container",
      style: { display: "block", position: "relative", width, height },
      children: texts,
    };
    layers.push(
      layer({ data: await engine.draw(page, { width, height, css: [] }), width, height }, { x: 0, y: top }),
      ...frames,
    );
    top += height + GAP;
  }
  const page = sharp({ create: { width, height: top + GAP, channels: 3, background: "#22242a" } });
  return page.composite(layers).jpeg({ quality: 88, chromaSubsampling: "4:4:4" }).toBuffer();
}
