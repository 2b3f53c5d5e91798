import { isUtf8 } from "node:buffer";
import { getBOMEncoding, legacyHookDecode, normalizeEncoding } from "@exodus/bytes/encoding.js";
import { stop } from "../findings.ts";
import type { Finding } from "../product.ts";
import { UnreadableFile } from "./table.ts";

const ENCODINGS_TO_TRY =
  "--encoding windows-1252 (Western European), windows-1254 (Turkish), windows-1251 (Russian) or windows-1250 (Central European)";

export interface Decoded {
  /** The text as UTF-8, with `\n` for every line end. */
  source: Buffer;
  encoding: string;
  /** Set when the text is there but its letters are wrong. */
  misread?: Finding;
}

/** A byte order mark wins over the label. */
export function encodingOf(bytes: Uint8Array, label = "utf-8"): string {
  const named = normalizeEncoding(label);
  if (!named || named === "replacement")
    throw new UnreadableFile(`There is no encoding of this name. Try ${ENCODINGS_TO_TRY}.`, "encoding", label);
  return getBOMEncoding(bytes) ?? named;
}

export function describeWrongEncoding(encoding: string): string {
  return `The file is not ${encoding.toUpperCase()}. Save it as UTF-8 (in Excel, "CSV UTF-8"), or name its encoding: ${ENCODINGS_TO_TRY}.`;
}

export function decode(bytes: Uint8Array, label?: string): Decoded {
  const encoding = encodingOf(bytes, label);
  const text = legacyHookDecode(bytes, encoding);
  // Joined exports carry a byte order mark in the middle, too.
  const source = Buffer.from(text.replaceAll("\ufeff", "").replace(/\r\n?/g, "\n"));
  const damage = text.indexOf("\ufffd");
  // Valid UTF-8 that holds U+FFFD was damaged before it was saved, which is a finding on its row.
  if (damage < 0 || (encoding === "utf-8" && isUtf8(bytes))) return { source, encoding };
  const around = text.slice(Math.max(0, damage - 20), damage + 20);
  return { source, encoding, misread: stop(null, "encoding", around, describeWrongEncoding(encoding)) };
}
