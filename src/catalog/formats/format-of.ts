import { fold } from "../files/headers.ts";
import { FEEDS } from "./feeds.ts";
import type { Format } from "./format.ts";
import { MARKETPLACES } from "./marketplaces.ts";
import { SHEET } from "./sheet.ts";
import { SHOPS } from "./shops.ts";
import { WOOCOMMERCE } from "./woocommerce.ts";

const FORMATS = [...SHOPS, ...MARKETPLACES, WOOCOMMERCE, ...FEEDS];

/** Folded. */
export const KNOWN_HEADERS = new Set(
  [...FORMATS, SHEET].flatMap((format) => Object.values(format.columns).flat()).map(fold),
);

const SIGNATURES = FORMATS.map(({ signature, lacks = [] }) => ({
  needs: signature.map((headers) => headers.map(fold)),
  lacks: lacks.map(fold),
}));

export function formatOf(foldedHeaders: Set<string>): Format {
  const hasAny = (headers: string[]) => headers.some((header) => foldedHeaders.has(header));
  return FORMATS[SIGNATURES.findIndex(({ needs, lacks }) => needs.every(hasAny) && !hasAny(lacks))] ?? SHEET;
}
