import { CsvError, type Options, parse } from "csv-parse/sync";
import { stop } from "../findings.ts";
import { CATALOG_LIMITS } from "../limits.ts";
import type { Finding } from "../product.ts";
import { findHeaderRow, type HeaderRow } from "./header-row.ts";

export interface Row {
  /** As a spreadsheet shows it. */
  number: number;
  /** Trimmed. There may be more or fewer than the header has. */
  cells: string[];
}

export interface Table {
  headers: string[];
  headerRow: number;
  delimiter: string;
  /** Without the empty ones. */
  rows: Row[];
  /** Why `rows` ends before the file does. */
  broken?: Finding;
}

/** The first of these columns that has something in the row. */
export function cellOf(row: Row, indexes: number[] | undefined): string {
  if (indexes) {
    for (const index of indexes) {
      const cell = row.cells[index];
      if (cell) return cell;
    }
  }
  return "";
}

/** From the strictest: RFC 4180, spaces around quoted cells, a database's `\"`, and bare quotes as in `12" pan`. */
const QUOTINGS: Options[] = [{}, { trim: true }, { escape: "\\" }, { ltrim: true, relax_quotes: true }];

export function readTable(source: Buffer, mappedHeaders: string[] = []): Table | Finding {
  const header = findHeaderRow(source, mappedHeaders);
  if (!header) {
    const reason = source.includes('"') ? unclosedQuote("the header") : "The file is empty. Export the products again.";
    return stop(null, "file", "", reason);
  }
  if (header.cells.length > CATALOG_LIMITS.columns) {
    const reason = `The file has more than the limit of ${CATALOG_LIMITS.columns} columns. Remove the unused ones.`;
    return stop(header.number, "file", "", reason);
  }
  const { rows, failure } = bestReading(source, header);
  if (rows.length > CATALOG_LIMITS.rows + 1) {
    const limit = CATALOG_LIMITS.rows.toLocaleString("en-US");
    return stop(null, "file", "", `The file is over the limit of ${limit} rows. Split it, and import with --partial.`);
  }
  return {
    headers: (rows[0]?.cells ?? header.cells).map((cell) => cell.normalize()),
    headerRow: header.number,
    delimiter: header.delimiter,
    rows: rows.slice(1).filter((row) => row.cells.some(Boolean)),
    broken: failure?.finding,
  };
}

function bestReading(source: Buffer, header: HeaderRow): Reading {
  let reading: Reading = { rows: [] };
  for (const quoting of QUOTINGS) {
    if (quoting.escape && !source.includes('\\"')) continue;
    reading = readRows(source, header, quoting);
    if (!reading.failure || (reading.failure.final && !source.includes('\\"'))) break;
  }
  if (!reading.failure || header.delimiter !== "\t") return reading;
  // Many tab-separated feeds quote nothing, so that a quote is a letter like any other.
  const bare = readRows(source, header, { quote: false });
  return !bare.failure && bare.rows.every(({ cells }) => cells.length === header.cells.length) ? bare : reading;
}

interface Reading {
  rows: Row[];
  /** `final` when a more lenient quoting would fail too. */
  failure?: { finding: Finding; final: boolean };
}

function readRows(source: Buffer, header: HeaderRow, quoting: Options): Reading {
  const firstRows = (count: number): Row[] => {
    const emptyLines: number[] = [];
    const countEmptyLines: Options["on_record"] = (cells, { empty_lines }) => {
      emptyLines.push(empty_lines);
      return cells;
    };
    const records: string[][] = parse(source.subarray(header.offset), {
      ...quoting,
      delimiter: header.delimiter,
      record_delimiter: "\n",
      relax_column_count: true,
      max_record_size: CATALOG_LIMITS.cellBytes,
      ignore_last_delimiters: CATALOG_LIMITS.columns + 1,
      to: count,
      skip_empty_lines: true,
      // Asking costs half as much again as parsing a short row.
      on_record: source.includes("\n\n") ? countEmptyLines : undefined,
    });
    return records.map((cells, index) => {
      for (let column = 0; column < cells.length; column++) cells[column] = cells[column]?.trim() ?? "";
      return { number: header.number + index + (emptyLines[index] ?? 0), cells };
    });
  };
  try {
    const rows = firstRows(CATALOG_LIMITS.rows + 2);
    return quoting.relax_quotes ? upToRunawayQuote(rows) : { rows };
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const sound = Number(error.records);
    const tooLong = error.code === "CSV_MAX_RECORD_SIZE";
    const reason = tooLong
      ? `This row's cells are over the limit of ${CATALOG_LIMITS.cellBytes / 1_000_000} MB. Shorten them, or close the quote (") that it leaves open.`
      : unclosedQuote("this row");
    const final = tooLong || error.code === "CSV_QUOTE_NOT_CLOSED" || quoting === QUOTINGS.at(-1);
    const finding = stop(header.number + sound + Number(error.empty_lines), "file", "", reason);
    return { rows: final && sound > 0 ? firstRows(sound) : [], failure: { finding, final } };
  }
}

/** A lenient reading lets an open quote run on to the next one, which would give a product another row's price. */
function upToRunawayQuote(rows: Row[]): Reading {
  for (const [index, row] of rows.entries()) {
    const cell = row.cells.find((cell) => cell.startsWith('"') && cell.includes("\n"));
    if (cell === undefined) continue;
    const finding = stop(row.number, "file", cell, unclosedQuote("this row"));
    return { rows: rows.slice(0, index), failure: { finding, final: true } };
  }
  return { rows };
}

function unclosedQuote(place: string): string {
  return `A quote (") in ${place} is not closed, so the rows after it cannot be told apart. Close it, and write a quote inside a cell twice ("").`;
}
