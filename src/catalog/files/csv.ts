import { type CsvError, type Options, Parser } from "csv-parse";
import { parse } from "csv-parse/sync";
import { note, stop } from "../findings.ts";
import { CATALOG_LIMITS } from "../limits.ts";
import type { Finding } from "../product.ts";
import { encodingOf, misreadingOf, textOf } from "./decode.ts";
import { findHeaderRow, HEAD_ROWS } from "./header-row.ts";
import type { PlainContent } from "./packed.ts";
import { type Row, Rows } from "./rows.ts";
import { refuseBeyond, type Table, type TableOptions, UnreadableFile } from "./table.ts";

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

/** A file's text in pieces, from its header on. */
type Body = () => Iterable<string>;

interface Parsed {
  headers?: string[];
  rows: Rows;
  /** Why `rows` ends before the file does. */
  error?: CsvError;
  finding?: Finding;
}

export function readCsv(content: PlainContent, options: TableOptions = {}): Table {
  const [first = Buffer.alloc(0)] = content();
  const encoding = encodingOf(first, options.encoding);
  const head = headOf(textOf(content, encoding));
  // Spreadsheets obey a `sep=` line and do not show it, so it has no row number.
  const [sepLine = "", named] = /^"?sep=([^\w\s"]|\t)"?[,;\t ]*\n/i.exec(head.toString("latin1", 0, 2000)) ?? [];
  const readings = (named ? [named] : DELIMITERS).map((delimiter) => headRows(head, sepLine.length, delimiter));
  const header = findHeaderRow(readings, options.mappedHeaders);
  if (!header)
    throw new UnreadableFile(
      head.includes('"') ? unclosedQuote("the header") : "The file is empty. Export the products again.",
    );
  refuseBeyond("columns", header.cells.length);

  let isEnded = false;
  function* body() {
    let above = head.toString("utf8", 0, header?.offset).length;
    for (const text of textOf(content, encoding)) {
      if (text.length > above) yield text.slice(above);
      above = Math.max(0, above - text.length);
      if (text) isEnded = text.endsWith("\n");
    }
  }
  const { headers = header.cells, rows, finding } = readRows(body, header);
  return {
    container: "CSV",
    encoding,
    delimiter: header.delimiter,
    headers: headers.map((cell) => cell.normalize()),
    headerRow: header.number,
    rows,
    // A reading that stops early ends on a whole row.
    isEnded: isEnded || finding?.action === "stop_import",
    findings: finding ? [finding] : [],
    misread: misreadingOf(content, encoding),
  };
}

function headOf(pieces: Iterable<string>): Buffer {
  let head = "";
  for (const text of pieces) {
    head += text;
    if (head.length >= HEAD_BYTES) break;
  }
  return Buffer.from(head).subarray(0, HEAD_BYTES);
}

function headRows(source: Buffer, start: number, delimiter: string): HeadRow[] {
  const rows: HeadRow[] = [];
  let offset = start;
  parse(source.subarray(start), {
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
function readRows(body: Body, header: HeadRow): Parsed {
  const { error: refused, ...strict } = parseRows(body, header, {});
  if (!refused) return strict;

  const line = lineAt(body, Number(refused.lines));
  const quoting = refused.code === "CSV_MAX_RECORD_SIZE" ? {} : lenientQuoting(body, header, line);
  const { error, ...lenient } = parseRows(body, header, quoting);
  const reason = `A quote (") in this row breaks the rules of CSV, so the file was read leniently: such quotes are part of the text. Check this product, or write a quote inside a quoted cell twice ("").`;
  lenient.finding ??= error ? stopFor(error, header) : note(rowOf(refused, header), "file", line, reason);
  return lenient;
}

function* linesOf(body: Body): Generator<string> {
  let rest = "";
  for (const text of body()) {
    const lines = text.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() as string;
    yield* lines;
  }
  yield rest;
}

function lineAt(body: Body, number: number): string {
  let [count, found] = [0, ""];
  for (found of linesOf(body)) if (++count === number) break;
  return found;
}

/** `line` is the first that the strict reading refused. */
function lenientQuoting(body: Body, { delimiter, cells }: HeadRow, line: string): Options {
  const lenient = { ltrim: true, relax_quotes: true, escape: line.includes('\\"') ? "\\" : '"' };
  if (delimiter !== "\t") return lenient;
  for (const text of linesOf(body)) if (text !== "" && text.split("\t").length !== cells.length) return lenient;
  // Many tab-separated feeds quote nothing, so that a quote is a letter like any other.
  return { quote: false };
}

function parseRows(body: Body, header: HeadRow, quoting: Options): Parsed {
  const reading: Parsed = { rows: new Rows() };
  const clean = cleanerFor(quoting);
  const parser = new Parser({
    ...quoting,
    delimiter: header.delimiter,
    record_delimiter: "\n",
    relax_column_count: true,
    max_record_size: CATALOG_LIMITS.cellBytes,
    ignore_last_delimiters: CATALOG_LIMITS.columns + 1,
    skip_empty_lines: true,
  });
  // Records are taken as they come: `on_record` would cost half as much again as parsing a short row.
  parser.push = (cells: string[] | null) => {
    if (!cells || reading.finding) return true;
    const { records, empty_lines } = parser.info;
    const number = header.number + records + empty_lines - 1;
    refuseBeyond("rows", records - 1);
    for (let column = 0; column < cells.length; column++) cells[column] = clean(cells[column] as string);
    // An open quote runs on to the next one, which would give a product another row's price.
    const runOn = quoting.relax_quotes && cells.find((cell) => cell.startsWith('"') && cell.includes("\n"));
    if (runOn) reading.finding = stop(number, "file", runOn, unclosedQuote("this row"));
    else if (reading.headers) reading.rows.add({ number, cells });
    else reading.headers = cells;
    return true;
  };
  const done = (error?: Error | null) => {
    reading.error ??= (error as CsvError | null) ?? undefined;
  };
  for (const text of body()) {
    parser._transform(Buffer.from(text), "utf8", done);
    if (reading.error || reading.finding) return reading;
  }
  parser._flush(done);
  return reading;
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
