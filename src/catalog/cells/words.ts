import { fold } from "../files/headers.ts";

/** Words are parted by spaces. A phrase is written with hyphens. */
export function foldedWords(...lines: string[]): Set<string> {
  return new Set(lines.flatMap((line) => line.split(" ")).map(fold));
}

const YES = foldedWords("1 true yes y x wahr ja истина да doğru evet");
const NO = foldedWords("0 false no n off falsch nein ложь нет yanlış hayır");

/** Folded, and without the decimals that a spreadsheet may add to 1 and 0. */
export function wordIn(cell: string): string {
  return fold(cell.replace(/[.,]0+$/, ""));
}

export function saysYes(cell: string): boolean {
  return YES.has(wordIn(cell));
}

export function saysNo(cell: string): boolean {
  return NO.has(wordIn(cell));
}
