import { stringify } from "csv-stringify/sync";

/**
 * A CSV for people to open. A text that a spreadsheet would run as a formula gets an apostrophe before it.
 * An id such as `007` stays as it is: every guard that Excel heeds would change what a script reads.
 */
export function spreadsheetCsv(header: string[], rows: Iterable<(string | number | null)[]>): string {
  return stringify([header, ...rows], {
    // Excel reads UTF-8 only after a BOM.
    bom: true,
    // The library's escape_formulas would turn negative numbers into text as well.
    cast: { string: (text) => (/^([\t\r]|\s*[=+\-@＝＋－＠])/.test(text) ? `'${text}` : text) },
    // Spreadsheets also split on these, in some countries.
    quoted_match: /[;\t\r]/,
  });
}
