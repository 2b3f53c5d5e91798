import { isFormulaError } from "../cells/text.ts";
import type { Table } from "../files/table.ts";
import { flaw, shown, stop } from "../findings.ts";
import { type Layout, listHeaders } from "../formats/layout.ts";
import { CATALOG_LIMITS } from "../limits.ts";
import type { Finding } from "../product.ts";
import type { Family } from "./grouping.ts";
import type { Item } from "./items.ts";

const ROUNDED = /^\d(?:[.,]\d+)?E\+\d{2,3}$/i;
const DATE =
  /^(?:\d\d?[-.] ?(?:Jan|Feb|Mar|Mrz|Apr|Ma[iy]|Ju[nl]|Aug|Sep|O[ck]t|Nov|De[cz])|\d\d?\/\d\d?\/20\d\d|20\d\d-\d\d-\d\d)$/;
const KEEP_AS_TEXT = "Export the file again, and if you open it in a spreadsheet, import this column as text.";

/** How a spreadsheet destroyed this id, if it did. */
export function damageTo(id: string): string | undefined {
  if (ROUNDED.test(id)) return `A spreadsheet rounded this long number, and its digits are lost. ${KEEP_AS_TEXT}`;
  if (isFormulaError(id)) return "This is a spreadsheet's formula error, not an id. Correct the formula.";
  return undefined;
}

export function missingIdColumn({ headers, headerRow }: Table): Finding {
  if (headers.some((header) => /^https?:\/\//.test(header))) {
    const reason = "The file has no header row. Add one that names the columns, such as sku,name,price,image_url.";
    return stop(headerRow, "id", "", reason);
  }
  const joined = headers.filter(Boolean).length === 1 && /[,;\t]/.test(headers.join(""));
  const reason = joined
    ? "Each row is one quoted cell, as when a spreadsheet opens a file with the wrong separator and saves it. Export it again."
    : `The file has no id column. Add one named "sku", or name yours in the plan, as in \`columns: { id: Artikel }\`. It has: ${listHeaders(headers)}.`;
  return stop(headerRow, "id", "", reason);
}

export function checkIds(families: Family[], layout: Layout, findings: Finding[]): void {
  const header = layout.headers[layout.columns.id?.[0] ?? -1];
  const empty = (item: Item) =>
    stop(item.number, "id", "", `The "${header}" cell is empty. Every product needs an id of its own.`);
  const variantsHaveIds = layout.format.grouping === "shared_parent";
  const firstRows = new Map<string, number>();
  const claim = (id: string, item: Item) => {
    if (!id || item.misshapen) return;
    const other = firstRows.get(id);
    if (other === undefined) return void firstRows.set(id, item.number);
    const [first, second] = [Math.min(other, item.number), Math.max(other, item.number)];
    const reason = `Rows ${first} and ${second} have the same id: it is a duplicate. ${damageTo(id) ?? "Give each product its own, or remove one row."}`;
    findings.push({ ...stop(second, "id", id, reason), product: id });
  };

  for (const { id, head, others, headless } of families) {
    claim(id, head);
    if (variantsHaveIds && others.length > 0) {
      for (const item of headless ? [head, ...others] : others) {
        if (!item.id && item.active && !item.misshapen) findings.push(empty(item));
        if (item.id !== id) claim(item.id, item);
      }
    }
    if (!head.active || head.misshapen) continue;
    const problem = problemWith(id, header ?? "");
    if (!id) findings.push(empty(head));
    else if (problem)
      findings.push({ ...flaw(head.number, "id", id, problem.reason), product: id, action: problem.action });
  }
}

function problemWith(id: string, header: string): Pick<Finding, "reason" | "action"> | undefined {
  const damage = damageTo(id);
  if (damage) return { reason: damage, action: "skip_row" };
  if (/^\d+[.,]0$/.test(id))
    return { reason: `This id looks as if it was saved as a number. ${KEEP_AS_TEXT}`, action: "note" };
  if (DATE.test(id))
    return { reason: `This id looks as if a spreadsheet turned it into a date. ${KEEP_AS_TEXT}`, action: "note" };
  if (id.length <= CATALOG_LIMITS.idCharacters && !id.includes("\n")) return undefined;
  const reason = `An id is one line of at most ${CATALOG_LIMITS.idCharacters} characters. Check that "${shown(header)}" is the id column.`;
  return { reason, action: "skip_row" };
}
