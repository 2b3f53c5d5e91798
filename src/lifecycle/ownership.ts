import { isDeepStrictEqual } from "node:util";
import type { Micros } from "../base/money.ts";
import { type Clock, type Job, moveTo, patchPurchase, type Seed, type Use } from "./job.ts";
import { isPassThrough } from "./kinds.ts";
import { resume } from "./resume.ts";
import { isPaidFor } from "./sends.ts";

/* Which catalogs want a job, which of them owns it, and which may pay for it. */

/** An import, as the owner of jobs. */
export interface Owner {
  id: string;
  catalog: string;
}

/** The job's own catalog comes first. */
export function catalogsThat({ uses = [], catalog: own }: Job, ...among: Use[]): string[] {
  const catalogs = new Set(uses.flatMap(([catalog, use]) => (among.includes(use) ? catalog : [])));
  return [...catalogs].sort((a, b) => Number(b === own) - Number(a === own));
}

/** The catalogs whose counts and lists have the job. */
export function catalogsOf(job: Job): string[] {
  return catalogsThat(job, "wanted", "sample", "stopped");
}

export function wantersOf(job: Job): string[] {
  return catalogsThat(job, "wanted", "sample");
}

export function isWanted({ uses }: Job): boolean {
  return uses?.some(([, use]) => use === "wanted" || use === "sample") === true;
}

export function withUse(job: Job, catalog: string, use: Use, more: number): Job {
  const isIt = (one: [string, Use, number]) => one[0] === catalog && one[1] === use;
  const slots = (job.uses?.find(isIt)?.[2] ?? 0) + more;
  const uses = job.uses?.filter((one) => !isIt(one)) ?? [];
  if (slots > 0) uses.push([catalog, use, slots]);
  return { ...job, uses: uses.length > 0 ? uses : undefined };
}

/** Sets or clears `unusedSince`, which decides when the job leaves Redis. */
export function markedIfUnused(job: Job, now: number): Job {
  if (!job.uses === (job.unusedSince !== undefined)) return job;
  return { ...job, unusedSince: job.uses ? undefined : now };
}

/** Notes whose budgets may pay for the job. */
export function withCatalogs<J extends Job>(job: J, catalogs: string[]): J {
  const shared = catalogs.length > 1 ? catalogs : undefined;
  return isDeepStrictEqual(job.purchase?.catalogs, shared) ? job : patchPurchase(job, { catalogs: shared });
}

export function ownedBy<J extends Job>(job: J, { id, catalog }: Owner): J {
  return job.owner === id && job.catalog === catalog ? job : { ...job, owner: id, catalog };
}

export function wasWithdrawn(job: Job): boolean {
  return job.endedBy === "superseded" || job.endedBy === "import" || job.endedBy === "unneeded";
}

export function isEnded({ state }: Job): boolean {
  return state === "complete" || state === "rejected" || state === "cancelled";
}

/** A paid job that has not been bought yet, and will be if a slot wants it. */
export function isUnbought(job: Job): boolean {
  return (
    job.purchase !== undefined && !(isPaidFor(job) || job.endedBy === "person" || job.state === "dead" || job.output)
  );
}

/** Gives a waiting job to a catalog that may have it made, or holds it while it is outside the sample of all. */
function handOver(job: Job, preferred: Owner | undefined, clock: Clock): Job {
  const payers = catalogsThat(job, "wanted");
  const candidates = payers.length > 0 ? payers : wantersOf(job);
  // A paid job gets the import of another catalog when that pays for it.
  const owner =
    preferred && candidates.includes(preferred.catalog)
      ? preferred
      : { id: job.owner, catalog: candidates[0] as string };
  const owned = ownedBy(withCatalogs(job, payers), owner);
  if (payers.length === 0) return job.hold === "sample" ? owned : moveTo(owned, "held", clock.now, { hold: "sample" });
  return job.state === "ready" || (job.hold && job.hold !== "sample") ? owned : resume(owned, clock);
}

/** Its price, fallbacks and gates are the newest plan's, also for a later `regenerate`. */
function asPlanned(job: Job, { inputs, purchase }: Seed): Job {
  const { routes, chained } = purchase ?? {};
  const had = job.purchase;
  const isSame = isDeepStrictEqual([routes, chained, inputs], [had?.routes, had?.chained, job.inputs]) && !had?.needs;
  return isSame ? job : patchPurchase({ ...job, inputs }, { routes, chained, needs: undefined });
}

/** A wanted job once its uses have changed, revived if need be. `seed` is given where a slot has just asked for it. */
export function adopt(before: Job, seed: Seed | undefined, clock: Clock): Job {
  const isUnderWayElsewhere =
    before.catalog !== seed?.catalog &&
    wantersOf(before).includes(before.catalog) &&
    before.state !== "held" &&
    !wasWithdrawn(before);
  const job = seed?.purchase && !isUnderWayElsewhere ? asPlanned(before, seed) : before;
  if (job.state !== "held" && job.state !== "ready" && !wasWithdrawn(job)) return job;
  return handOver(job, seed && !isUnderWayElsewhere ? { id: seed.owner, catalog: seed.catalog } : undefined, clock);
}

/** A job that no slot wants made. What is paid for is still collected. */
export function withdraw(job: Job, endedBy: "import" | "superseded", inputs: Job[], clock: Clock): Job {
  const waitsForPaidInput = job.hold === "input" && isPassThrough(job) && inputs.some(isPaidFor);
  return isEnded(job) || isPaidFor(job) || waitsForPaidInput ? job : moveTo(job, "cancelled", clock.now, { endedBy });
}

export function needsIn({ purchase }: Job, catalog: string): Micros | undefined {
  return purchase?.needs?.find(([name]) => name === catalog)?.[1];
}
