import { cached } from "../../base/memoize.ts";
import { idText, unguarded } from "../cells/text.ts";
import { foldedWords, saysNo, saysYes, wordIn } from "../cells/words.ts";
import type { Row } from "../files/rows.ts";
import { cellOf } from "../files/table.ts";
import type { Flaw } from "../findings.ts";
import type { RowRole } from "../formats/format.ts";
import type { Layout } from "../formats/layout.ts";

/** A row, with what grouping needs to know of it. */
export interface Item extends Row {
  id: string;
  sku: string;
  role: RowRole | undefined;
  active: boolean;
  /** Set when its cells may be in the wrong columns. */
  misshapen: Flaw | undefined;
}

const INACTIVE = foldedWords(
  "draft archived inactive not-active disabled hidden private unpublished not-published pending deleted discontinued trash",
  "entwurf archiviert inaktiv nicht-aktiv deaktiviert",
  "черновик архив в-архиве архивный неактивен неактивный скрыт отключен",
  "taslak arşiv arşivlendi pasif aktif-değil",
);
/** WooCommerce's draft, however a spreadsheet shows a negative number. */
const MINUS_ONE = /^[-−–(]1\b|^1(?:[.,]0+)?-$/;

/** A listing with no SKU is known by its title. */
function idOfTitle(title: string): string {
  return (
    title
      .normalize()
      .toLowerCase()
      .match(/[\p{L}\p{N}\p{M}]+/gu) ?? []
  ).join("-");
}

export function skusIn(cell: string): string[] {
  return cell.split(",").flatMap((sku) => idText(sku.trim()) || []);
}

export function itemReader({ columns, format }: Layout): (row: Row, misshapen?: Flaw) => Item {
  const inactive = new Set([...INACTIVE, ...foldedWords(...(format.inactive ?? []))]);
  const isInactive = cached((cell) => MINUS_ONE.test(unguarded(cell)) || saysNo(cell) || inactive.has(wordIn(cell)));
  const isRetired = cached(saysYes);
  const isActive = ({ cells }: Row) =>
    !columns.status?.some((index) => isInactive(cells[index] ?? "")) &&
    !columns.retired?.some((index) => isRetired(cells[index] ?? ""));
  const roles = new Map(Object.entries(format.roles ?? {}));
  const roleOf = cached((cell) => format.roleOf?.(cell) ?? roles.get(cell.toLowerCase().split(/\W/, 1)[0] ?? ""));

  const isListing = format.listsSkus && [columns.sku?.[0], columns.name?.[0]].includes(columns.id?.[0]);
  const idOf = (row: Row) =>
    isListing
      ? (skusIn(cellOf(row, columns.sku))[0] ?? idOfTitle(cellOf(row, columns.name)))
      : idText(cellOf(row, columns.id) || cellOf(row, columns.key));

  return (row, misshapen) => {
    const [id, role] = [idOf(row), roleOf(cellOf(row, columns.row_type))];
    // Rows that repeat the product's id are not known by it.
    const isKnownById = format.grouping !== "repeated_key" || (format.parentIsItem && !role);
    return {
      number: row.number,
      cells: row.cells,
      id,
      sku: (!isListing && idText(cellOf(row, columns.sku))) || (isKnownById ? id : ""),
      role,
      active: misshapen !== undefined || isActive(row),
      misshapen,
    };
  };
}
