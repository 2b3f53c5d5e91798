import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { shown, stop } from "../findings.ts";
import type { Finding } from "../product.ts";
import { readCsv } from "./csv.ts";
import { encodingOf } from "./decode.ts";
import {
  bytesOf,
  type Content,
  contentOf,
  gunzipped,
  type PlainContent,
  unpacked,
  type ZipEntry,
  zipEntries,
} from "./packed.ts";
import { refuseBeyond, type Table, type TableOptions, UnreadableFile } from "./table.ts";

const OPENING_BYTES = 4096;
const [GZIP, ...ZIP] = ["\x1f\x8b", "PK\x03\x04", "PK\x05\x06"] as const;
/** A workbook in a zip, sent through gzip. */
const MOST_LAYERS = 3;
const READABLE = "A catalog is CSV, an XML feed or an .xlsx workbook, plain or in gzip or zip.";
const CATALOG_NAME = /\.(?:csv|tsv|txt|xml|yml|rss|atom|xls[xm]|gz)$/i;
/** Folders, and what archivers add by themselves. */
const NO_FILE = /\/$|(?:^|\/)(?:__MACOSX\/|\.|Thumbs\.db$)/;

/** How other kinds of file begin, read as Latin-1. */
const OTHER_KINDS: [start: RegExp, kind: string][] = [
  [/^\xd0\xcf.\xe0/s, "an old Excel workbook (XLS), or one with a password"],
  [/^%PDF-/, "a PDF document"],
  [/^(?:BZh\d1AY|7z\xbc\xaf|Rar!|\xfd7zXZ|\(\xb5\/\xfd|.{257}ustar {0,2}\0)/s, "an archive of another kind"],
  [/^(?:\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP)/s, "a picture"],
];

/** A file in memory, or one that is read as it is needed. */
export type CatalogBytes = Uint8Array | PlainContent;

export function isPacked(bytes: Uint8Array): boolean {
  return [GZIP, ...ZIP].some((mark) => String.fromCharCode(...bytes.subarray(0, 4)).startsWith(mark));
}

/** Tells the kind of file by its content, never by its name. A file that cannot be read at all gives one finding. */
export async function openTable(file: CatalogBytes, options: TableOptions = {}): Promise<Table | Finding> {
  try {
    if (file instanceof Uint8Array) refuseBeyond("fileBytes", file.length);
    const content = file instanceof Uint8Array ? contentOf(file) : file;
    return await tableIn(content, async () => content, options, 0);
  } catch (error) {
    if (error instanceof UnreadableFile) return stop(null, error.field, error.value, error.message);
    throw error;
  }
}

async function tableIn(
  content: Content,
  plain: () => Promise<PlainContent>,
  options: TableOptions,
  layers: number,
): Promise<Table> {
  const refuse = (kind: string) => new UnreadableFile(`The file is ${kind}. ${READABLE}`);
  const inside = (inner: Content) => tableIn(inner, () => unpacked(inner), options, layers + 1);
  if (layers > MOST_LAYERS) throw refuse("packed too many times");
  const head = await bytesOf(content, OPENING_BYTES);
  const start = head.toString("latin1");
  if (start.startsWith(GZIP)) return inside(await gunzipped(content));
  if (ZIP.some((mark) => start.startsWith(mark))) {
    const entries = await zipEntries(await bytesOf(content));
    const has = (name: string) => entries.some((entry) => entry.name === name);
    if (has("xl/workbook.xml")) return (await import("./workbook.ts")).readWorkbook(entries, options);
    if (has("mimetype") || has("[Content_Types].xml")) throw refuse("an ODS or XLSB workbook, or another document");
    return inside(catalogAmong(entries));
  }
  const [, other] = OTHER_KINDS.find(([signature]) => signature.test(start)) ?? [];
  if (other) throw refuse(other);

  const opening = legacyHookDecode(head, encodingOf(head, options.encoding));
  if (opening.slice(0, 1000).split("\0").length > 3)
    throw new UnreadableFile(
      `The file is not UTF-8 text. If it is UTF-16, pass --encoding utf-16le. ${READABLE}`,
      "encoding",
    );
  if (/^\s*(?:\{\s*"|\[\s*\{)/.test(opening)) throw refuse("JSON");
  if (/^\s*<(?:!doctype html|html)\b/i.test(opening)) throw refuse("a web page");
  if (/^\s*<[?!a-z]/i.test(opening)) return (await import("./xml-feed.ts")).readXmlFeed(content, options);
  return readCsv(await plain(), options);
}

function catalogAmong(entries: ZipEntry[]): Content {
  const files = entries.filter(({ name }) => !NO_FILE.test(name));
  const [file, ...others] = files.length === 1 ? files : files.filter(({ name }) => CATALOG_NAME.test(name));
  if (!file) throw new UnreadableFile(`The zip holds no catalog. ${READABLE}`);
  if (others.length > 0) {
    const names = shown([file, ...others].map(({ name }) => name).join(", "));
    throw new UnreadableFile(`The zip holds several files that could be the catalog: ${names}. Pack one alone.`);
  }
  refuseBeyond("fileBytes", file.bytes);
  return file.content;
}
