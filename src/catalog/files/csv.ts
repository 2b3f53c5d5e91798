import { CsvError, type Options, parse } from "csv-parse/sync";
import { note, stop } from "../findings.ts";
import { CATALOG_LIMITS } from "../limits.ts";
import type { Finding } from "../product.ts";
import { decode } from "./decode.ts";
import { findHeaderRow, HEAD_ROWS } from "./header-row.ts";
import { type Row, refuseBeyond, type Table, type TableOptions, UnreadableFile } from "./table.ts";

const DELIMITERS = [",", ";", "\t", "|"];
const HEAD_BYTES = 256_000;
const LINE_END = 0x0a;
/** A quoted cell with spaces after it, which the lenient reading gives with its quotes. */
const PADDED_QUOTES = /^"(.*)"\s+$/s;
const QUOTED = /^"((?:[^"]|"")*)"$/;

interface HeadRow extends Row {
  delimiter: string;
  /** Where its first byte is. */
  offset: number;
}

interface Reading {
  rows: Row[];
  finding?: Finding;
}

export function readCsv(bytes: Uint8Array, options: TableOptions = {}): Table {
  const { source, encoding, misread } = decode(bytes, options.encoding);
  // Spreadsheets obey a `sep=` line and do not show it, so it has no row number.
  const [sepLine = "", named] = /^"?sep=([^\w\s"]|\t)"?[,;\t ]*\n/i.exec(source.toString("latin1", 0, 2000)) ?? [];
  const readings = (named ? [named] : DELIMITERS).map((delimiter) => headRows(source, sepLine.length, delimiter));
  const header = findHeaderRow(readings, options.mappedHeaders);
  if (!header)
    throw new UnreadableFile(
      source.includes('"') ? unclosedQuote("the header") : "The file is empty. Export the products again.",
    );
  refuseBeyond("columns", header.cells.length);
  const { rows, finding } = readRows(source.subarray(header.offset), header);
  refuseBeyond("rows", rows.length - 1);
  return {
    container: "CSV",
    encoding,
    delimiter: header.delimiter,
    headers: (rows[0]?.cells ?? header.cells).map((cell) => cell.normalize()),
    headerRow: header.number,
    rows: rows.slice(1).filter((row) => row.cells.some(Boolean)),
    isEnded: source.at(-1) === LINE_END,
    findings: finding ? [finding] : [],
    misread,
  };
}

function headRows(source: Buffer, start: number, delimiter: string): HeadRow[] {
  const rows: HeadRow[] = [];
  let offset = start;
  parse(source.subarray(start, HEAD_BYTES), {
    delimiter,
    record_delimiter: "\n",
    to: HEAD_ROWS,
    ltrim: true,
    relax_quotes: true,
    relax_column_count: true,
    skip_empty_lines: true,
    skip_records_with_error: true,
    on_record: (cells: string[], { records, empty_lines, bytes }) => {
      while (source[offset] === LINE_END) offset++;
      rows.push({ cells: cells.map((cell) => cell.trim()), delimiter, number: records + empty_lines, offset });
      offset = start + bytes;
      return null;
    },
  });
  return rows;
}

/** Strictly by RFC 4180. Where a quote breaks its rules, leniently, with a note. */
function readRows(body: Buffer, header: HeadRow): Reading {
  const strict = attempt(() => parseRows(body, header, {}));
  if (!(strict instanceof CsvError)) return { rows: strict };
  const line = body.toString().split("\n", Number(strict.lines)).at(-1) ?? "";
  const quoting = strict.code === "CSV_MAX_RECORD_SIZE" ? {} : lenientQuoting(body, header, line);
  const lenient = attempt(() => parseRows(body, header, quoting));
  if (lenient instanceof CsvError) {
    const sound = Number(lenient.records);
    return { rows: sound > 0 ? parseRows(body, header, quoting, sound) : [], finding: stopFor(lenient, header) };
  }
  // An open quote runs on to the next one, which would give a product another row's price.
  for (const [index, row] of lenient.entries()) {
    const cell = row.cells.find((cell) => cell.startsWith('"') && cell.includes("\n"));
    if (cell)
      return { rows: lenient.slice(0, index), finding: stop(row.number, "file", cell, unclosedQuote("this row")) };
  }
  const reason = `A quote (") in this row breaks the rules of CSV, so the file was read leniently: such quotes are part of the text. Check this product, or write a quote inside a quoted cell twice ("").`;
  return { rows: lenient, finding: note(rowOf(strict, header), "file", line, reason) };
}

/** `line` is the first that the strict reading refused. */
function lenientQuoting(body: Buffer, { delimiter, cells }: HeadRow, line: string): Options {
  const isWholeRow = (text: string) => text === "" || text.split("\t").length === cells.length;
  // Many tab-separated feeds quote nothing, so that a quote is a letter like any other.
  if (delimiter === "\t" && body.toString().split("\n").every(isWholeRow)) return { quote: false };
  return { ltrim: true, relax_quotes: true, escape: line.includes('\\"') ? "\\" : '"' };
}

function attempt(read: () => Row[]): Row[] | CsvError {
  try {
    return read();
  } catch (error) {
    if (error instanceof CsvError) return error;
    throw error;
  }
}

function parseRows(body: Buffer, header: HeadRow, quoting: Options, count = CATALOG_LIMITS.rows + 2): Row[] {
  const emptyLines: number[] = [];
  const countEmptyLines: Options["on_record"] = (cells, { empty_lines }) => {
    emptyLines.push(empty_lines);
    return cells;
  };
  const records: string[][] = parse(body, {
    ...quoting,
    delimiter: header.delimiter,
    record_delimiter: "\n",
    relax_column_count: true,
    max_record_size: CATALOG_LIMITS.cellBytes,
    ignore_last_delimiters: CATALOG_LIMITS.columns + 1,
    to: count,
    skip_empty_lines: true,
    // Asking costs half as much again as parsing a short row.
    on_record: body.includes("\n\n") ? countEmptyLines : undefined,
  });
  const clean = cleanerFor(quoting);
  return records.map((cells, index) => {
    for (let column = 0; column < cells.length; column++) cells[column] = clean(cells[column] as string);
    return { number: header.number + index + (emptyLines[index] ?? 0), cells };
  });
}

function cleanerFor({ quote, relax_quotes }: Options): (cell: string) => string {
  if (quote === false) return (cell) => (QUOTED.exec(cell.trim())?.[1]?.replaceAll('""', '"') ?? cell).trim();
  return relax_quotes ? (cell) => (PADDED_QUOTES.exec(cell)?.[1] ?? cell).trim() : (cell) => cell.trim();
}

function rowOf(error: CsvError, header: HeadRow): number {
  return header.number + Number(error.records) + Number(error.empty_lines);
}

function stopFor(error: CsvError, header: HeadRow): Finding {
  const reason =
    error.code === "CSV_MAX_RECORD_SIZE"
      ? `This row's cells are over the limit of ${CATALOG_LIMITS.cellBytes / 1_000_000} MB. Shorten them, or close the quote (") that it leaves open.`
      : unclosedQuote("this row");
  return stop(rowOf(error, header), "file", "", reason);
}

function unclosedQuote(place: string): string {
  return `A quote (") in ${place} is not closed, so the rows after it cannot be told apart. Close it, and write a quote inside a cell twice ("").`;
}
