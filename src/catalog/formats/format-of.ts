import { fold } from "../files/headers.ts";
import { FEEDS } from "./feeds.ts";
import type { Format } from "./format.ts";
import { MARKETPLACES } from "./marketplaces.ts";
import { SHEET } from "./sheet.ts";
import { SHOPS } from "./shops.ts";
import { WOOCOMMERCE } from "./woocommerce.ts";

const FORMATS = [...SHOPS, ...MARKETPLACES, WOOCOMMERCE, ...FEEDS];

const SIGNATURES = FORMATS.map((format) => format.signature.map((headers) => headers.map(fold)));

/** Folded. */
export const KNOWN_HEADERS = new Set(
  [...FORMATS, SHEET].flatMap((format) => Object.values(format.columns).flat()).map(fold),
);

export function formatOf(foldedHeaders: Set<string>): Format {
  const fits = (signature: string[][]) => signature.every((any) => any.some((header) => foldedHeaders.has(header)));
  return FORMATS[SIGNATURES.findIndex(fits)] ?? SHEET;
}
