import type { Finding, Product } from "./product.ts";

/** A finding whose action depends on the product it turns out to be about. */
export type Flaw = Omit<Finding, "action">;

const SHOWN_CHARACTERS = 120;

/** A cell on one line, short enough to show and log. */
export function shown(cell: string): string {
  const cut = cell.length > SHOWN_CHARACTERS ? `${cell.slice(0, SHOWN_CHARACTERS)}…` : cell;
  return cut.replace(/[\p{Cc}\p{Cs}]+/gu, " ");
}

export function flaw(row: number | null, field: string, cell: string, reason: string): Flaw {
  return { row, field, value: shown(cell), reason };
}

export function stop(row: number | null, field: string, cell: string, reason: string): Finding {
  return { ...flaw(row, field, cell, reason), action: "stop_import" };
}

export function note(row: number | null, field: string, cell: string, reason: string): Finding {
  return { ...flaw(row, field, cell, reason), action: "note" };
}

export function findingOn(product: Product, { locale, value, ...rest }: Omit<Finding, "row" | "product">): Finding {
  return { row: product.row, product: product.id, ...rest, value: shown(value), ...(locale && { locale }) };
}

/** How many of the findings keep some video from being made. */
export function hinderingIn(counts: Partial<Record<Finding["action"], number>>): number {
  const { note, caption_review, stop_import, ...hindering } = counts;
  return Object.values(hindering).reduce((sum, count) => sum + count, 0);
}
