import type { Row } from "../files/rows.ts";
import { cellOf } from "../files/table.ts";
import type { Layout } from "../formats/layout.ts";

/** A URL may hold commas itself, so a list is only split before a URL or after a file's extension. */
const BETWEEN_IMAGES = /[,;|\s](?=https?:\/\/)|(?<=\.(?:jpe?g|png|webp|avif|gif|tiff?))(?=\s{0,3}[,;|\n])/i;
const SEPARATOR = /[,;| \t\n]/;
const NO_IMAGE = /^(?:no_selection|#?n\/?a|none|null|-+|0)?$/i;
const JSON_LIST = /^\[(?:["'].*)?\]$/s;
const FORMULA = /^=(?:IMAGE|HYPERLINK)\("([^"]+)"/i;
/** URLs inside other text: a JSON list, `mug.jpg (https://…)`, `Product Image URL: https://…`, `https://… ! alt : Mug`. */
const WRAPPED = /^(?!https?:).*?(?:["'([=]|: )https?:\/\/| ! alt ?:/is;
const WRAPPED_URL = /(?<=")https?:[^"]+|(?<=')https?:[^']+|(?<=\()https?:\S+(?=\))|https?:\/\/[^\s|\]]*[^\s|\],]/g;

/** Odoo exports the picture itself, in Base64. */
const EMBEDDED = /^(?:data:image\/|b?'?(?:\/9j\/|iVBORw0K|R0lGOD|UklGR)[\w+/]{20})/;

export function isEmbeddedImage(cell: string): boolean {
  return EMBEDDED.test(cell);
}

export function looksLikeImage(cell: string): boolean {
  return /^https?:\/\/|\.(?:jpe?g|png|webp|avif|gif|tiff?)$/i.test(cell);
}

/** The rows' main images by their stated position, then the further ones. Addresses keep their exact characters. */
export function imagesOf(rows: Row[], { columns, format }: Layout): string[] {
  const position = (row: Row) => Number.parseFloat(cellOf(row, columns.image_position) || "1e9");
  const ordered = columns.image_position && rows.length > 1 ? rows.toSorted((a, b) => position(a) - position(b)) : rows;
  let images: string[] = [];
  for (const indexes of [columns.image, columns.more_images]) {
    if (!indexes) continue;
    for (const row of ordered) {
      for (const index of indexes) {
        const cell = row.cells[index];
        if (!cell) continue;
        if (images.length === 0) images = imagesIn(cell);
        else for (const image of imagesIn(cell)) images.push(image);
      }
    }
  }
  if (format.imageAddress) images = images.map(format.imageAddress);
  return images.length > 1 ? [...new Set(images)] : images;
}

function imagesIn(cell: string): string[] {
  if (cell.startsWith("http") && !SEPARATOR.test(cell)) return [cell];
  if (isEmbeddedImage(cell)) return [];
  const listed = FORMULA.exec(cell)?.[1] ?? cell.replaceAll("\\/", "/");
  if (WRAPPED.test(listed)) return listed.match(WRAPPED_URL) ?? [];
  return (JSON_LIST.test(listed) ? listed.replace(/[[\]"']/g, "") : listed)
    .split(BETWEEN_IMAGES)
    .map((part) => part.replace(/^[,;|\s]+|[,;|\s]{1,4}$/g, "").replace(/^\/\/|^(?=www\.[\w.-]+\/)/, "https://"))
    .filter((image) => !NO_IMAGE.test(image));
}
