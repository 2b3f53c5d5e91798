import { counted } from "../base/counted.ts";
import { CATALOG_LIMITS } from "./limits.ts";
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

export function isFlaw(result: object | undefined): result is Flaw {
  return result !== undefined && "reason" in result;
}

export function stop(row: number | null, field: string, cell: string, reason: string): Finding {
  return { ...flaw(row, field, cell, reason), action: "stop_import" };
}

export function isStop({ action }: Pick<Finding, "action">): boolean {
  return action === "stop_import";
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

export function byRow(findings: Finding[]): Finding[] {
  return findings.sort((a, b) => (a.row ?? 0) - (b.row ?? 0));
}

/** Gathers findings up to the limit for each action, since a million rows may each have several. */
export class FindingList {
  readonly #listed: Finding[] = [];
  readonly #counts = new Map<Finding["action"], number>();

  add(findings: Finding[]): void {
    for (const finding of findings) {
      const count = (this.#counts.get(finding.action) ?? 0) + 1;
      this.#counts.set(finding.action, count);
      if (count <= CATALOG_LIMITS.findings) this.#listed.push(finding);
    }
  }

  /** By row, after those that are about the whole file. */
  after(first: Finding[]): Finding[] {
    const unlisted = [...this.#counts].flatMap(([action, count]) => {
      const more = counted(count - CATALOG_LIMITS.findings, "more finding");
      return count > CATALOG_LIMITS.findings ? note(null, "file", "", `The list leaves out ${more} of ${action}.`) : [];
    });
    return [...first, ...unlisted].concat(byRow(this.#listed));
  }
}
