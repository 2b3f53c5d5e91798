import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { CsvError, type Options, parse } from "csv-parse/sync";
import { Refusal } from "../base/errors.ts";
import { CATALOG_LIMITS } from "../catalog/limits.ts";

/** A row of the feed that a platform already has. */
export interface FeedItem {
  id: string;
  /** Other cells that may hold the shop's SKU or product id. */
  references: string[];
  link: string;
}

const ID_HEADERS = ["id", "sku_id", "retailer_id", "offer_id"];
const REFERENCE_HEADERS = ["sku", "mpn", "item_group_id"];
const LINK_HEADERS = ["link", "url", "product_link"];
// Meta's template has a row of help texts above its header.
const HEADER_SEARCH_ROWS = 5;

function rowsOf(text: string, options: Options): string[][] {
  const lenient = { relax_quotes: true, relax_column_count: true, skip_empty_lines: true };
  return parse(text, { ...lenient, record_delimiter: ["\r\n", "\n", "\r"], ...options });
}

function headerName(cell: string): string {
  return cell.trim().toLowerCase().replace(/^g:/, "").replaceAll(" ", "_");
}

function findHeader(text: string) {
  for (const delimiter of ["\t", ",", ";"]) {
    const rows = rowsOf(text, { delimiter, to: HEADER_SEARCH_ROWS, skip_records_with_error: true });
    const headers = rows.map((row) => row.map(headerName));
    const index = headers.findIndex((row) => row.some((name) => ID_HEADERS.includes(name)));
    const header = headers[index];
    if (header) return { delimiter, header, firstRow: index + 2 };
  }
  throw new Refusal("The feed to match has no id or sku_id column. It must be the platform's feed, as CSV or TSV.");
}

export function readPlatformFeed(bytes: Uint8Array): FeedItem[] {
  if (bytes.length > CATALOG_LIMITS.fileBytes) {
    throw new Refusal(`The feed to match is larger than the limit of ${CATALOG_LIMITS.fileBytes / 1e6} MB.`);
  }
  const text = legacyHookDecode(bytes, "utf-8");
  const { delimiter, header, firstRow } = findHeader(text);
  const columnsOf = (names: string[]) => names.map((name) => header.indexOf(name)).filter((column) => column >= 0);
  const kept = [columnsOf(ID_HEADERS)[0], columnsOf(LINK_HEADERS)[0], ...columnsOf(REFERENCE_HEADERS)];
  let rows: string[][];
  try {
    rows = rowsOf(text, {
      delimiter,
      from: firstRow,
      on_record: (row) => kept.map((column) => row[column ?? -1] ?? ""),
    });
  } catch (error) {
    throw error instanceof CsvError ? new Refusal(`The feed to match cannot be read: ${error.message}`) : error;
  }
  const items = rows
    .map(([id = "", link = "", ...references]) => ({ id, link, references }))
    .filter(({ id }) => id.trim() !== "");
  if (items.some(({ id }) => id.includes("\ufffd"))) {
    throw new Refusal("The feed to match has ids that are not UTF-8. Save it as UTF-8.");
  }
  return items;
}
