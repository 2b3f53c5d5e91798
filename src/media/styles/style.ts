import { readFileSync } from "node:fs";
import { Refusal } from "../../base/errors.ts";
import type { BrandColors, BuiltInStyle } from "../../plan/wanted.ts";
import { isFont } from "../text/fonts.ts";

/** One HTML file, and the images and fonts that it names. */
export interface Style {
  name: string;
  html: string;
  /** By their names as the HTML writes them. */
  files: Record<string, Buffer>;
}

/** How videos look: a style and a brand, with their files. */
export interface Design {
  style: Style;
  colors: BrandColors;
  logo?: Buffer;
  fonts: Buffer[];
}

/** The brand's fonts and the style's own. */
export function fontsOf({ style, fonts }: Pick<Design, "style" | "fonts">): Buffer[] {
  return [...fonts, ...Object.values(style.files).filter(isFont)];
}

export const STYLE_LIMITS = {
  bytes: 256 * 1024,
  files: 20,
  /** Once its Liquid has run, with its captions. */
  filledCharacters: 1_000_000,
  loopTurns: 10_000,
  elements: 2_000,
  depth: 32,
  scenes: 100,
};

/** What is wrong with a style, and where. */
export interface StyleProblem {
  line?: number;
  message: string;
}

export function describeProblem(style: string, { line, message }: StyleProblem): string {
  return `${style}${line ? `, line ${line}` : ""}: ${message}`;
}

const MOST_PROBLEMS_SHOWN = 20;

export function styleRefusal(style: string, problems: StyleProblem[]): Refusal {
  const inOrder = problems.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0));
  const lines = [...new Set(inOrder.map((problem) => describeProblem(style, problem).slice(0, 400)))];
  const shown = lines.slice(0, MOST_PROBLEMS_SHOWN);
  if (lines.length > shown.length) shown.push(`and ${lines.length - shown.length} more`);
  return new Refusal(`The style cannot be drawn:\n  ${shown.join("\n  ")}`);
}

/** Thrown by code that does not know the style's name. `namingStyle` makes it a `Refusal`. */
export class BadStyle extends Error {
  readonly line: number | undefined;

  constructor(message: string, line?: number) {
    super(message);
    this.line = line;
  }
}

export function namingStyle(style: string, error: unknown): unknown {
  return error instanceof BadStyle ? styleRefusal(style, [error]) : error;
}

/** Line ends are made the same, since the text is part of its videos' ids. */
export function styleText(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

export function builtInStyle(name: BuiltInStyle): Style {
  const html = styleText(readFileSync(new URL(`../../../styles/${name}.html`, import.meta.url), "utf8"));
  return { name, html, files: {} };
}
