import { formatOf, KNOWN_HEADERS } from "../formats/format-of.ts";
import { SHEET } from "../formats/sheet.ts";
import { CATALOG_LIMITS } from "../limits.ts";
import { fold } from "./headers.ts";
import type { Row } from "./rows.ts";

/** The header is among this many rows. */
export const HEAD_ROWS = 30;
const LONGEST_HEADER = 100;

/** How well the row would do as a header: 0 unless two of its names are known, and most for a shop's own format. */
export function headerScore({ cells }: Row, mappedHeaders: string[] = []): number {
  const mapped = new Set(mappedHeaders.map(fold));
  const names = new Set(cells.filter((cell) => cell && cell.length <= LONGEST_HEADER).map(fold));
  const count = [...names].filter((name) => KNOWN_HEADERS.has(name) || mapped.has(name)).length;
  return count < 2 ? 0 : count + (formatOf(names) === SHEET ? 0 : CATALOG_LIMITS.columns);
}

/** `readings` are the first rows as each separator gives them, or those of each sheet. */
export function findHeaderRow<Head extends Row>(readings: Head[][], mappedHeaders?: string[]): Head | undefined {
  const rows = readings.flat();
  const known = best(rows, (row) => headerScore(row, mappedHeaders));
  if (known) return known;

  // In a language we do not know, it is the first row that is about as full as the fullest.
  const filled = ({ cells }: Head) => cells.filter(Boolean).length;
  const readingOf = (row: Head) => readings.find((reading) => reading.includes(row)) ?? [];
  const rowsLike = (row: Head) => readingOf(row).filter(({ cells }) => cells.length === row.cells.length);
  const fullest = best(rows, (row) => (filled(row) > 1 ? filled(row) * rowsLike(row).length ** 2 : 0));
  if (!fullest) return rows.find(({ cells }) => cells.some(fold));
  return readingOf(fullest).find((row) => filled(row) > filled(fullest) / 2);
}

/** The first row with the highest score above zero. */
function best<Head>(rows: Head[], score: (row: Head) => number): Head | undefined {
  const scores = rows.map(score);
  const top = Math.max(0, ...scores);
  return top > 0 ? rows[scores.indexOf(top)] : undefined;
}
