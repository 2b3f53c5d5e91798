import { getBOMEncoding, normalizeEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { stop } from "../findings.ts";
import type { Finding } from "../product.ts";
import type { PlainContent } from "./packed.ts";
import { UnreadableFile } from "./table.ts";

const ENCODINGS_TO_TRY =
  "--encoding windows-1252 (Western European), windows-1254 (Turkish), windows-1251 (Russian) or windows-1250 (Central European)";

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

function* piecesOf(content: PlainContent, encoding: string, fatal: boolean): Generator<string> {
  const decoder = new TextDecoder(encoding, { fatal });
  for (const chunk of content()) yield decoder.decode(chunk, { stream: true });
  yield decoder.decode();
}

/** The file's text in pieces, with `\n` for every line end. */
export function* textOf(content: PlainContent, encoding: string): Generator<string> {
  let endsInReturn = false;
  for (const piece of piecesOf(content, encoding, false)) {
    // Joined exports carry a byte order mark in the middle, too.
    const text = piece.replaceAll("\ufeff", "");
    if (text === "") continue;
    yield (endsInReturn && text[0] === "\n" ? text.slice(1) : text).replace(/\r\n?/g, "\n");
    endsInReturn = text.endsWith("\r");
  }
}

/** Defined when the file is not in the encoding. One that holds U+FFFD was damaged before, which is a finding on its row. */
export function misreadingOf(content: PlainContent, encoding: string): Finding | undefined {
  try {
    for (const _ of piecesOf(content, encoding, true));
    return undefined;
  } catch {
    for (const text of textOf(content, encoding)) {
      const at = text.indexOf("\ufffd");
      if (at >= 0)
        return stop(null, "encoding", text.slice(Math.max(0, at - 20), at + 20), describeWrongEncoding(encoding));
    }
    return undefined;
  }
}
