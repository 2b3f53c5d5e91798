import { holdsSample, type Import } from "../../lifecycle/catalogs/import.ts";
import type { Knowledge, KnownProduct } from "../../lifecycle/catalogs/known-products.ts";
import type { Intake } from "./intake.ts";

/* Which products a sample, a release and a cancel hold or let go. */

/** Those that a later partial import has named are that one's. */
export function isOwn(known: KnownProduct, { id, partial }: Import, base?: string): boolean {
  return known.import === id || (!partial && (known.import ?? base) === base);
}

/** Gives the products that an import has taken in to that import, and holds those that are outside its sample. */
export function takeOver(intake: Intake, record: Import, { products }: Knowledge, rows: Map<string, number>): void {
  const others = [...(record.covers ? products.values() : [])];
  const taken = others.filter((known) => known.inSample && isOwn(known, record) && !intake.products.has(known.id));
  const ranked = [...intake.sampleRanks]
    .sort(([one, a], [other, b]) => a - b || (rows.get(one) ?? 0) - (rows.get(other) ?? 0))
    .map(([id]) => id);
  const sample = new Set(ranked.slice(0, Math.max(0, (record.sample ?? 0) - taken.length)));
  // Before there were slots, every import counted its own jobs.
  const own = record.partial || !record.recipe ? record.id : undefined;
  for (const [id, known] of intake.products) {
    if (!known) continue;
    const isSampled = holdsSample(record) && intake.sampleRanks.has(id);
    const hold = isSampled && !sample.has(id) ? "sample" : known.hold;
    const inSample = (isSampled && sample.has(id)) || undefined;
    // Most stay as they are, and a copy takes several times the memory of the original.
    if (known.import !== own || known.hold !== hold || known.inSample !== inSample)
      intake.products.set(id, { ...known, import: own, hold, inSample });
  }
}

export function released(known: KnownProduct): KnownProduct | undefined {
  if (known.hold === "sample") return { ...known, hold: undefined };
  return known.inSample && { ...known, inSample: undefined };
}

export function cancelled(known: KnownProduct): KnownProduct | undefined {
  return known.videos > 0 && (known.hold ?? "sample") === "sample" ? { ...known, hold: "cancelled" } : undefined;
}
