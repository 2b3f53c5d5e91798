import { stripVTControlCharacters } from "node:util";
import { withoutMarkup } from "../files/markup.ts";

/** Control characters other than tab and line feed, zero-width spaces and soft hyphens. */
const INVISIBLE = /[^\P{Cc}\t\n]|[\u200b\u2060\u00ad]/gu;
/** One line of Latin and Cyrillic letters and common signs, which NFC leaves as they are. */
const CLEAN = /^[ -~\u00a1-\u00ac\u00ae-\u02ff\u0400-\u045f\u2010-\u2027€™]*$/;

/** Plain text in NFC, with no empty lines. */
export function paragraphs(cell: string): string {
  const text = withoutMarkup(cell);
  if (CLEAN.test(text)) return text.trim();
  const lines = (text.includes("\x1b") ? stripVTControlCharacters(text) : text)
    .replace(INVISIBLE, "")
    .replace(/[\t\u00a0]/g, " ")
    .normalize()
    .split("\n");
  return lines
    .map((line) => line.trim())
    .filter(Boolean)
    .join("\n");
}

/** Plain text in NFC, on one line. */
export function oneLine(cell: string): string {
  const text = paragraphs(cell);
  return text.includes("\n") ? text.replaceAll("\n", " ") : text;
}

const LIST_ITEM = /<li\b[^<>]*>(.*?)(?=<\/?(?:li|ul|ol)\b|$)/gis;
const BULLET_LINE = /^(?:[•·●▪◦‣✓✔✅]\ufe0f?\s*|[-–*]\s+)(.+)/gm;
const MOST_BULLETS = 50;

/** The items of a description's lists, or else its lines that start with a bullet. `text` is the cell as plain text. */
export function bulletsIn(cell: string, text: string): string[] | undefined {
  const isMarkedUp = cell.includes("<li") || cell.includes("<LI");
  if (!isMarkedUp && !text.includes("\n") && !text.startsWith("•")) return undefined;
  const found = [...(isMarkedUp ? cell.matchAll(LIST_ITEM) : text.matchAll(BULLET_LINE))].slice(0, MOST_BULLETS);
  const bullets = found.flatMap(([, item = ""]) => (isMarkedUp ? oneLine(`<div>${item}</div>`) : item) || []);
  return bullets.length > 0 ? bullets : undefined;
}

/** Undoes what keeps a spreadsheet from reading a cell as a number or a formula: `'007` and `="007"`. */
export function unguarded(cell: string): string {
  if (cell[0] === "'") return /^'([\d=+\-@].*?)'?$/s.exec(cell)?.[1] ?? cell;
  return cell[0] === "=" ? (/^="(.*)"$/.exec(cell)?.[1] ?? cell) : cell;
}

const FORMULA_ERROR = /^#(?:N\/A|NV|Н\/Д|YOK|[¡¿]?\p{Lu}+(?:\/0)?[!?])$/u;

/** Such as `#N/A` or `#DIV/0!`, also as other languages write them. */
export function isFormulaError(cell: string): boolean {
  return cell[0] === "#" && FORMULA_ERROR.test(cell);
}

/** What people and databases write in a cell that has no value. */
export function isNothing(cell: string): boolean {
  return cell.length < 5 && /^(?:[-–—]|n\/?a|null|none|\\N)$/i.test(cell);
}

/** An id stays the text it was: no number is parsed and no markup is read. */
export function idText(cell: string): string {
  return cell && unguarded(CLEAN.test(cell) ? cell : cell.replace(INVISIBLE, "").normalize().trim());
}

/** WooCommerce writes a line break as `\n`, doubles the backslash of a real `\n`, and writes a list's own commas `\,`. */
export function unescaped(cell: string): string {
  return unguarded(cell).replace(/\\\\n|\\n|\\,/g, (found) => (found === "\\n" ? "\n" : found.slice(1)));
}

/** A category that a shopper could read: ids and Magento's root are left out. */
export function categoryText(cell: string): string {
  if (/^[\d,;|\s]*$|^[\da-f]{32}\b/.test(cell)) return "";
  if (!cell.startsWith("Default Category")) return oneLine(cell);
  const paths = cell.split(/,(?=Default Category)/).map((path) => path.replace(/^Default Category\/?/, ""));
  return oneLine(paths.find(Boolean) ?? "");
}
