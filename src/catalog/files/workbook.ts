import { posix } from "node:path";
import { oncePerKey } from "../../base/memoize.ts";
import { note, shown } from "../findings.ts";
import { encodingOf } from "./decode.ts";
import { findHeaderRow, HEAD_ROWS, headerScore } from "./header-row.ts";
import { builtInFormat, numberReader, SPREADSHEET_DAY_0 } from "./number-cells.ts";
import { bytesOf, type ZipEntry } from "./packed.ts";
import { type Row, Rows, Texts } from "./rows.ts";
import { refuseBeyond, type Table, type TableOptions, UnreadableFile } from "./table.ts";
import { localName, visitXml, withAmpersands, type XmlVisitor } from "./xml.ts";

/* An .xlsx workbook (ECMA-376). The libraries for it hold a whole sheet in memory, and drop the zeros that a format adds. */

const MOST_SHEETS = 50;
const ESCAPED = /_x([\da-f]{4})_/gi;

type Attributes = Record<string, string>;

interface Workbook {
  strings: Texts;
  /** By a cell's style. */
  numbers: ((stored: string) => string)[];
}

async function* visit(part: ZipEntry | undefined, visitor: Partial<XmlVisitor>): AsyncGenerator<void> {
  if (!part) return;
  yield* visitXml(part.content, encodingOf(await bytesOf(part.content, 3)), {
    open: (name, attributes, depth) => visitor.open?.(localName(name), attributes, depth),
    text: (text) => visitor.text?.(text),
    close: (name, depth) => visitor.close?.(localName(name), depth),
  });
}

/** The attributes of a small part's elements, by `PARENT/NAME`. */
async function elementsOf(part: ZipEntry | undefined, ...paths: string[]): Promise<Attributes[][]> {
  const found = paths.map((): Attributes[] => []);
  const names: string[] = [];
  const open: XmlVisitor["open"] = (name, attributes, depth) => {
    names[depth] = name;
    refuseBeyond("rows", found[paths.indexOf(`${names[depth - 1]}/${name}`)]?.push(attributes) ?? 0);
  };
  for await (const _ of visit(part, { open }));
  return found;
}

/** Gathers the text of a cell or a shared string, without its formula and its phonetic hints. */
class TextGatherer {
  #text = "";
  #isInText = false;
  #isInHint = false;

  open(name: string): void {
    this.#isInHint ||= name === "rPh";
    this.#isInText = !this.#isInHint && (name === "t" || name === "v");
  }

  text(text: string): void {
    if (this.#isInText) this.#text += text;
    refuseBeyond("cellBytes", this.#text.length);
  }

  close(name: string): void {
    this.#isInText = false;
    if (name === "rPh") this.#isInHint = false;
  }

  take(): string {
    const text = this.#text.replace(ESCAPED, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
    this.#text = "";
    return text.replace(/\r\n?/g, "\n").trim();
  }
}

async function sharedStrings(part: ZipEntry | undefined): Promise<Texts> {
  const [strings, gatherer] = [new Texts(), new TextGatherer()];
  const close = (name: string) => (name === "si" ? strings.push(gatherer.take()) : gatherer.close(name));
  for await (const _ of visit(part, {
    open: (name) => gatherer.open(name),
    text: (text) => gatherer.text(text),
    close,
  }));
  return strings;
}

/** 0 for A7, 26 for AA7. */
function columnOf(reference: string): number {
  return [...reference.replace(/\d+$/, "")].reduce((column, letter) => column * 26 + letter.charCodeAt(0) - 64, 0) - 1;
}

/** The sheet's rows that hold something, some at a time. */
async function* rowsOf(sheet: ZipEntry, { strings, numbers }: Workbook): AsyncGenerator<Row[]> {
  const [rows, gatherer] = [[] as Row[], new TextGatherer()];
  let row: Row = { number: 0, cells: [] };
  let [cell, column, characters] = [{} as Attributes, -1, 0];
  let hasFormula = false;

  function textOf(stored: string): string {
    if (cell.t === "s") return stored && (strings.at(Number(stored)) ?? "");
    // A script writes a formula, and leaves its result for the first spreadsheet that opens the file.
    if (!stored) return hasFormula && cell.t !== "str" ? "#N/A" : "";
    if (cell.t === "d") return stored.replace(/T00:00:00(?:\.0+)?Z?$|Z$/, "");
    if (cell.t === "b") return stored === "1" ? "TRUE" : "FALSE";
    return (cell.t ?? "n") === "n" ? (numbers[Number(cell.s ?? 0)] ?? numbers[0] ?? String)(stored) : stored;
  }

  const visitor: XmlVisitor = {
    open(name, attributes) {
      if (name === "row") [row, column] = [{ number: Number(attributes.r) || row.number + 1, cells: [] }, -1];
      else if (name === "c") [cell, column] = [attributes, attributes.r ? columnOf(attributes.r) : column + 1];
      hasFormula = name === "f" || (hasFormula && name !== "c");
      gatherer.open(name);
    },
    text: (text) => gatherer.text(text),
    close(name) {
      gatherer.close(name);
      if (name === "row" && row.cells.length > 0) rows.push(row);
      const text = name === "c" && textOf(gatherer.take());
      if (!text) return;
      refuseBeyond("columns", column + 1);
      // Many cells may name one shared string.
      characters += text.length;
      refuseBeyond("fileBytes", characters);
      row.cells[column] = text;
    },
  };
  for await (const _ of visit(sheet, visitor)) yield rows.splice(0);
}

async function headOf(sheet: ZipEntry, workbook: Workbook): Promise<Row[]> {
  const head: Row[] = [];
  for await (const rows of rowsOf(sheet, workbook)) if (head.push(...rows) >= HEAD_ROWS) break;
  return head.slice(0, HEAD_ROWS);
}

async function rowsBelow(header: Row, sheet: ZipEntry, workbook: Workbook): Promise<Rows> {
  const below = new Rows();
  for await (const rows of rowsOf(sheet, workbook)) {
    for (const row of rows) if (row.number > header.number) below.add(row);
    refuseBeyond("rows", below.length);
  }
  return below;
}

async function openWorkbook(entries: ZipEntry[]) {
  const part = (name: string) => entries.find((entry) => entry.name === name);
  const [links = []] = await elementsOf(part("xl/_rels/workbook.xml.rels"), "Relationships/Relationship");
  const target = ({ Target = "" }: Attributes = {}) => part(posix.resolve("/xl", Target).slice(1));
  const ofType = (type: string) => target(links.find(({ Type }) => Type?.endsWith(`/${type}`)));
  const [listed = [], [settings] = []] = await elementsOf(
    part("xl/workbook.xml"),
    "sheets/sheet",
    "workbook/workbookPr",
  );
  const sheets = listed.slice(0, MOST_SHEETS).flatMap(({ name = "", state = "visible", ...others }) => {
    const [, id] = Object.entries(others).find(([key]) => key.endsWith(":id")) ?? [];
    const entry = target(links.find(({ Id }) => Id === id));
    return entry && state === "visible" ? { name: withAmpersands(name), entry } : [];
  });

  const [formats = [], styles = []] = await elementsOf(ofType("styles"), "numFmts/numFmt", "cellXfs/xf");
  const codes = new Map(formats.map(({ numFmtId, formatCode }) => [numFmtId, formatCode]));
  const firstDay = /^(?:1|true)$/.test(settings?.date1904 ?? "") ? Date.UTC(1904, 0, 1) : SPREADSHEET_DAY_0;
  const readerOf = oncePerKey((id) => numberReader(codes.get(id) ?? builtInFormat(Number(id)), firstDay));
  const numbers = (styles.length > 0 ? styles : [{}]).map(({ numFmtId = "0" }: Attributes) => readerOf(numFmtId));
  return { sheets, workbook: { strings: await sharedStrings(ofType("sharedStrings")), numbers } };
}

/** Reads the visible sheet whose header looks most like a catalog's. */
export async function readWorkbook(entries: ZipEntry[], { mappedHeaders }: TableOptions): Promise<Table> {
  const parts = entries.filter(({ name }) => !name.startsWith("xl/media/"));
  refuseBeyond(
    "fileBytes",
    parts.reduce((sum, { bytes }) => sum + bytes, 0),
  );
  const { sheets, workbook } = await openWorkbook(parts);
  const heads: Row[][] = [];
  for (const { entry } of sheets) heads.push(await headOf(entry, workbook));
  const header = findHeaderRow(heads, mappedHeaders);
  const sheet = header && sheets[heads.findIndex((head) => head.includes(header))];
  if (!header || !sheet) throw new UnreadableFile("The workbook is empty. Export the products again.");

  const isRival = (head: Row[]) => !head.includes(header) && head.some((row) => headerScore(row, mappedHeaders) > 2);
  const rivals = sheets.filter((_, place) => isRival(heads[place] ?? [])).map(({ name }) => name);
  const reason = `Only the sheet "${shown(sheet.name)}" is read. Move the products of the others to it, or import each with --partial.`;
  return {
    container: "workbook",
    encoding: "utf-8",
    headers: Array.from(header.cells, (cell = "") => cell.normalize()),
    headerRow: header.number,
    rows: await rowsBelow(header, sheet.entry, workbook),
    isEnded: true,
    findings: rivals.length > 0 ? [note(null, "file", rivals.join(", "), reason)] : [],
  };
}
