import { isUtf8 } from "node:buffer";
import { getBOMEncoding, legacyHookDecode, normalizeEncoding } from "@exodus/bytes/encoding.js";
import { stop } from "../findings.ts";
import { CATALOG_LIMITS } from "../limits.ts";
import type { Finding } from "../product.ts";

const ENCODINGS_TO_TRY =
  "--encoding windows-1252 (Western European), windows-1254 (Turkish), windows-1251 (Russian) or windows-1250 (Central European)";

/** How other kinds of file begin. */
const NOT_CSV: [start: string, kind: string][] = [
  ["PK\x03\x04", "a workbook (XLSX or ODS) or a ZIP archive"],
  ["\xd0\xcf\x11\xe0", "an Excel workbook (XLS)"],
  ["\x1f\x8b", "a gzip archive"],
  ["%PDF-", "a PDF document"],
];

export interface Decoded {
  /** The text as UTF-8, with `\n` for every line end. */
  source: Buffer;
  encoding: string;
  /** Set when the text is there but its letters are wrong. */
  misread?: Finding;
}

export function decode(bytes: Uint8Array, label = "utf-8"): Decoded | Finding {
  if (bytes.length > CATALOG_LIMITS.fileBytes) {
    const limit = CATALOG_LIMITS.fileBytes / 1_000_000;
    return stop(null, "file", "", `The file is over the limit of ${limit} MB. Split it, and import with --partial.`);
  }
  const start = String.fromCharCode(...bytes.subarray(0, 8));
  const kind = NOT_CSV.find(([signature]) => start.startsWith(signature))?.[1];
  if (kind) return stop(null, "file", "", `The file is ${kind}, not CSV. Open it and save the table as "CSV UTF-8".`);

  const named = normalizeEncoding(label);
  if (!named || named === "replacement") {
    return stop(null, "encoding", label, `There is no encoding of this name. Try ${ENCODINGS_TO_TRY}.`);
  }
  const encoding = getBOMEncoding(bytes) ?? named;
  const text = legacyHookDecode(bytes, named);

  const opening = text.slice(0, 1000);
  if (opening.split("\0").length > 3) {
    const reason = 'The file is not UTF-8 text. If it is UTF-16, pass --encoding utf-16le; or save it as "CSV UTF-8".';
    return stop(null, "encoding", encoding, reason);
  }
  if (/^\s*(<[?!a-z]|\{\s*"|\[\s*\{)/i.test(opening)) {
    return stop(null, "file", opening, "The file is XML, JSON or a web page, not CSV. Export the products as CSV.");
  }
  // Joined exports carry a byte order mark in the middle, too.
  const source = Buffer.from(text.replaceAll("\ufeff", "").replace(/\r\n?/g, "\n"));
  const damage = text.indexOf("\ufffd");
  // Valid UTF-8 that holds U+FFFD was damaged before it was saved, which is a finding on its row.
  if (damage < 0 || (encoding === "utf-8" && isUtf8(bytes))) return { source, encoding };
  const reason = `The file is not ${encoding.toUpperCase()}. Save it as "CSV UTF-8", or name its encoding: ${ENCODINGS_TO_TRY}.`;
  const around = text.slice(Math.max(0, damage - 20), damage + 20);
  return { source, encoding, misread: stop(null, "encoding", around, reason) };
}
