import { parse } from "csv-parse/sync";
import { formatOf, KNOWN_HEADERS } from "../formats/format-of.ts";
import { SHEET } from "../formats/sheet.ts";
import { CATALOG_LIMITS } from "../limits.ts";
import { fold } from "./headers.ts";

const DELIMITERS = [",", ";", "\t", "|"];
const HEAD_BYTES = 256_000;
const HEAD_RECORDS = 30;
const LONGEST_HEADER = 100;

export interface HeaderRow {
  cells: string[];
  delimiter: string;
  /** As a spreadsheet shows it. */
  number: number;
  /** Where its first byte is. */
  offset: number;
}

/** Finds the separator and the header together: the reading of the first rows in which most column names are known. */
export function findHeaderRow(source: Buffer, mappedHeaders: string[]): HeaderRow | undefined {
  // Spreadsheets obey a `sep=` line and do not show it, so it has no row number.
  const [sepLine = "", named] = /^"?sep=([^\w\s"]|\t)"?[,;\t ]*\n/i.exec(source.toString("latin1", 0, 2000)) ?? [];
  const candidates = (named ? [named] : DELIMITERS).flatMap((delimiter) => headRows(source, sepLine.length, delimiter));

  const mapped = new Set(mappedHeaders.map(fold));
  const known = best(candidates, ({ cells }) => {
    const names = new Set(cells.filter((cell) => cell && cell.length <= LONGEST_HEADER).map(fold));
    const count = [...names].filter((name) => KNOWN_HEADERS.has(name) || mapped.has(name)).length;
    return count < 2 ? 0 : count + (formatOf(names) === SHEET ? 0 : CATALOG_LIMITS.columns);
  });
  if (known) return known;

  // In a language we do not know, it is the first row that is about as full as the fullest.
  const filled = ({ cells }: HeaderRow) => cells.filter(Boolean).length;
  const rowsLike = (row: HeaderRow) =>
    candidates.filter(({ delimiter, cells }) => delimiter === row.delimiter && cells.length === row.cells.length);
  const fullest = best(candidates, (row) => (filled(row) > 1 ? filled(row) * rowsLike(row).length ** 2 : 0));
  if (!fullest) return candidates.find(({ cells }) => cells.some(fold));
  return candidates.find((row) => row.delimiter === fullest.delimiter && filled(row) > filled(fullest) / 2);
}

function headRows(source: Buffer, start: number, delimiter: string): HeaderRow[] {
  const rows: HeaderRow[] = [];
  let offset = start;
  parse(source.subarray(start, HEAD_BYTES), {
    delimiter,
    record_delimiter: "\n",
    to: HEAD_RECORDS,
    ltrim: true,
    relax_quotes: true,
    relax_column_count: true,
    skip_empty_lines: true,
    skip_records_with_error: true,
    on_record: (cells: string[], { records, empty_lines, bytes }) => {
      while (source[offset] === 0x0a) offset++;
      rows.push({ cells: cells.map((cell) => cell.trim()), delimiter, number: records + empty_lines, offset });
      offset = start + bytes;
      return null;
    },
  });
  return rows;
}

/** The first row with the highest score above zero. */
function best(rows: HeaderRow[], score: (row: HeaderRow) => number): HeaderRow | undefined {
  const scores = rows.map(score);
  const top = Math.max(0, ...scores);
  return top > 0 ? rows[scores.indexOf(top)] : undefined;
}
