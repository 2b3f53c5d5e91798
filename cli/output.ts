import { once } from "node:events";
import { jsonPieces } from "../src/base/json-pieces.ts";

export const EXIT = { done: 0, needsPerson: 1, refused: 2, unreachable: 3 } as const;

export type Cell = string | number | null | undefined;

const WIDEST_CELL = 100;

let hasAnswered = false;

/** Catalog text must not be able to steer a terminal. */
function harmless(text: string): string {
  return text.replace(/[^\P{Cc}\n]/gu, " ");
}

/** Writes a result as it is, at the reader's pace. */
export async function write(text: string): Promise<void> {
  hasAnswered = true;
  if (!process.stdout.write(text)) await once(process.stdout, "drain");
}

/** Progress and messages, which are no part of the result. */
export function say(text: string): void {
  process.stderr.write(`${harmless(text)}\n`);
}

export function print<Value>(options: { json?: boolean }, value: Value, describe: (value: Value) => string) {
  return write(
    `${options.json ? JSON.stringify(value, null, process.stdout.isTTY ? 2 : 0) : harmless(describe(value))}\n`,
  );
}

/** One JSON array, without holding a million jobs at once. */
export async function printJsonArray(items: AsyncIterable<unknown>): Promise<void> {
  let separator = "[";
  for await (const item of items) {
    await write(`${separator}\n${JSON.stringify(item)}`);
    separator = ",";
  }
  await write(separator === "[" ? "[]\n" : "\n]\n");
}

/** Like `print` with `--json`, for a value whose lists may be longer than a string can be. */
export async function printLargeJson(value: object): Promise<void> {
  for await (const piece of jsonPieces(value)) await write(piece);
  await write("\n");
}

/** So that `--json` gives one value even when the command fails. */
export async function printJsonUnlessAnswered(value: unknown): Promise<void> {
  if (!hasAnswered) await write(`${JSON.stringify(value)}\n`);
}

/** What `--json` and `--format` come to. JSON wins. */
export function formatOf({ json, format }: { json?: boolean; format?: string }): string {
  return json ? "json" : (format ?? "table");
}

export function shortened(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

export function megabytes(bytes: number): string {
  return `${(bytes / 1e6).toFixed(1)} MB`;
}

/** Aligned columns. The last is left whole, since it holds the reason. */
export function table(rows: Cell[][], indent = ""): string {
  const cells = rows.map((row) =>
    row.map((cell, column) => {
      const text = String(cell ?? "").replace(/\s+/g, " ");
      return column < row.length - 1 ? shortened(text, WIDEST_CELL) : text;
    }),
  );
  const widths: number[] = [];
  for (const row of cells)
    for (const [column, text] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, text.length);
  return cells
    .map((row) => `${indent}${row.map((text, column) => text.padEnd(widths[column] ?? 0)).join("  ")}`.trimEnd())
    .join("\n");
}

/** Joins the parts that have something to say. */
export function lines(...parts: (string | false | 0 | null | undefined)[]): string {
  return parts.filter(Boolean).join("\n");
}
