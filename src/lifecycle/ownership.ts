import { isDeepStrictEqual } from "node:util";
import { holdsSample, type Import } from "./import.ts";
import { type Clock, type Job, moveTo, newJob, patchPurchase, type Seed } from "./job.ts";
import { isPassThrough } from "./kinds.ts";
import { releaseHold, resume } from "./resume.ts";
import { isPaidFor } from "./sends.ts";

/* Which imports want a job, which of them owns it, and which may pay for it. */

/** The imports that are live, by id. */
export type LiveImports = ReadonlyMap<string, Import>;

/** Newest first. */
export function liveImportsOf(job: Job, live: LiveImports): Import[] {
  return job.imports.flatMap((id) => live.get(id) ?? []).sort((a, b) => b.at - a.at);
}

/** The live imports that may have the job made, its owner first. */
export function payersOf(job: Job, live: LiveImports): Import[] {
  return liveImportsOf(job, live)
    .filter((wanting) => !(holdsSample(wanting) && job.outsideSample?.includes(wanting.id)))
    .sort((a, b) => Number(b.id === job.owner) - Number(a.id === job.owner));
}

/** Notes whose budgets may pay for the job. */
export function withCatalogs<J extends Job>(job: J, payers: Import[]): J {
  const catalogs = [...new Set(payers.map(({ catalog }) => catalog))];
  if (catalogs.length > 1) return patchPurchase(job, { catalogs });
  return job.purchase?.catalogs ? patchPurchase(job, { catalogs: undefined }) : job;
}

export function ownedBy<J extends Job>(job: J, owner: Import): J {
  return job.owner === owner.id ? job : { ...job, owner: owner.id, catalog: owner.catalog };
}

export function wasWithdrawn(job: Job): boolean {
  return job.endedBy === "superseded" || job.endedBy === "import";
}

function isWaiting(job: Job): boolean {
  return job.state === "held" || job.state === "ready";
}

/** Gives a waiting job to an import that may have it made, or holds it while it is outside the sample of all. */
export function handOver(job: Job, preferred: Import, live: LiveImports, clock: Clock): Job {
  const payers = payersOf(job, live);
  const payer = payers.find(({ id }) => id === preferred.id) ?? payers[0];
  const owned = ownedBy(withCatalogs(job, payers), payer ?? preferred);
  if (!payer) return job.hold === "sample" ? owned : moveTo(owned, "held", clock.now, { hold: "sample" });
  return job.state === "ready" || (job.hold && job.hold !== "sample") ? owned : resume(owned, clock);
}

interface Adoption {
  by: Import;
  live: LiveImports;
  /** The product is outside the import's sample. */
  held: boolean;
}

/** The job once an import wants it, made or revived if need be. It then has to follow its inputs. */
export function adopt(existing: Job | undefined, seed: Seed, { by, live, held }: Adoption, clock: Clock): Job {
  const before = existing ?? newJob(seed, clock.now);
  // Two products of one import may share a clip, and only one be in the sample.
  const isAgain = before.imports.includes(by.id);
  if (isAgain && (held || !before.outsideSample?.includes(by.id))) return before;
  // The last ended import keeps counting a job that is still open. Older ones keep the count they had.
  const lastEnded = before.state === "complete" ? undefined : before.imports.findLast((id) => !live.has(id));
  const imports = isAgain
    ? before.imports
    : [...before.imports.filter((id) => live.has(id) || id === lastEnded), by.id];
  const outside = [
    ...(before.outsideSample ?? []).filter((id) => live.has(id) && id !== by.id),
    ...(held ? [by.id] : []),
  ];
  let job: Job = { ...before, imports, outsideSample: outside.length > 0 ? outside : undefined };
  if (!live.has(by.id)) return existing ? job : releaseHold(job, clock);

  const owner = existing && live.get(job.owner);
  const isUnderWayElsewhere = owner && owner.catalog !== by.catalog && job.state !== "held" && !wasWithdrawn(job);
  // Its price and fallbacks are the newest plan's, also for a later `regenerate`.
  const routes = seed.purchase?.routes;
  if (routes && !isUnderWayElsewhere && !isDeepStrictEqual(job.purchase?.routes, routes))
    job = patchPurchase(job, { routes });
  const hasFilesBack = job.state === "dead" && job.fault?.class === "file_missing";
  if (!isWaiting(job) && !wasWithdrawn(job) && !hasFilesBack) return job;
  return handOver(job, isUnderWayElsewhere ? owner : by, live, clock);
}

/** The job once an import that wanted it has ended. What is paid for is still collected. */
export function withdraw(job: Job, from: Import, live: LiveImports, inputs: Job[], clock: Clock): Job {
  if (["complete", "rejected", "cancelled"].includes(job.state)) return job;
  const [newest] = liveImportsOf(job, live);
  if (newest) return isWaiting(job) ? handOver(job, live.get(job.owner) ?? newest, live, clock) : job;
  const waitsForPaidInput = job.hold === "input" && isPassThrough(job) && inputs.some(isPaidFor);
  if (isPaidFor(job) || waitsForPaidInput) return job;
  return moveTo(job, "cancelled", clock.now, { endedBy: from.standing === "cancelled" ? "import" : "superseded" });
}
