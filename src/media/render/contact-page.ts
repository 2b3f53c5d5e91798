import type { Node } from "@takumi-rs/core";
import type { Declarations } from "@takumi-rs/helpers";
import type { Engine } from "../layout/engine.ts";
import { fromPixels, type Pixels } from "../photos/decode.ts";

export interface Still extends Pixels {
  seconds: number;
}

export interface Row {
  label: string;
  stills: Still[];
}

const [MARGIN, GAP, LABEL, TIME] = [28, 8, 54, 38];
/** More rows than this stand in two columns. */
const LONGEST_COLUMN = 4;

function text(content: string, left: number, top: number, style: Declarations): Node {
  return { type: "text", text: content, style: { position: "absolute", left, top, fontFamily: "Inter", ...style } };
}

function paste(page: Pixels, { data, width, height }: Pixels, x: number, y: number): void {
  for (let row = 0; row < height; row++)
    data.copy(page.data, ((y + row) * page.width + x) * 4, row * width * 4, (row + 1) * width * 4);
}

/** Lays the rows out on a dark page, with each frame's time below it. */
export async function drawContactPage(engine: Engine, rows: Row[]): Promise<Buffer> {
  const columns = rows.length > LONGEST_COLUMN ? 2 : 1;
  const columnWidth = Math.max(...rows.map(({ stills }) => stills.reduce((sum, { width }) => sum + width + GAP, -GAP)));
  const width = columns * (columnWidth + MARGIN) + MARGIN;
  const bands: Pixels[] = [];
  for (let first = 0; first < rows.length; first += columns) {
    const line = rows.slice(first, first + columns);
    const height = LABEL + Math.max(...line.map(({ stills }) => stills[0]?.height ?? 0)) + TIME;
    const [children, frames]: [Node[], [Still, number][]] = [[], []];
    for (const [column, { label, stills }] of line.entries()) {
      let x = MARGIN + column * (columnWidth + MARGIN);
      children.push(text(label, x, LABEL - 36, { fontSize: 22, fontWeight: 700, color: "#fff" }));
      for (const still of stills) {
        children.push(
          text(`${still.seconds.toFixed(1)} s`, x, LABEL + still.height + 4, { fontSize: 17, color: "#aab" }),
        );
        frames.push([still, x]);
        x += still.width + GAP;
      }
    }
    const style = { display: "block", position: "relative", width, height, background: "#22242a" } as const;
    const band = {
      data: await engine.draw({ type: "container", style, children }, { width, height, css: [] }),
      width,
      height,
    };
    for (const [still, x] of frames) paste(band, still, x, LABEL);
    bands.push(band);
  }
  const data = Buffer.concat(bands.map((band) => band.data));
  return fromPixels({ data, width, height: data.length / 4 / width })
    .removeAlpha()
    .jpeg({ quality: 88, chromaSubsampling: "4:4:4", optimiseCoding: false })
    .toBuffer();
}
