import { liveImports } from "../ledger/imports.ts";
import { pageOf } from "../ledger/indexes.ts";
import { keys } from "../ledger/keys.ts";
import { BATCH, type Change, type Stored } from "../ledger/ledger.ts";
import { followInputs, inputsOf } from "../lifecycle/dependencies.ts";
import { type Import, inPhase } from "../lifecycle/import.ts";
import type { Job } from "../lifecycle/job.ts";
import { handOver, withdraw } from "../lifecycle/ownership.ts";
import { commit } from "../runtime/advance.ts";
import { catchUpWithSlotDecisions, withCarriedRejections } from "../runtime/carried-rejections.ts";
import { type Context, clockOf } from "../runtime/context.ts";
import { readInputs } from "../runtime/inputs.ts";

const release: typeof withdraw = (job, by, live, _inputs, clock) =>
  job.state === "held" && job.outsideSample?.includes(by.id) ? handOver(job, by, live, clock) : job;

/** Releases or withdraws the next page of the import's jobs. Inputs sort before their dependents, which so see their fate. */
export async function revisitPage(context: Context, stored: Stored<Import>): Promise<void> {
  const { ledger } = context;
  const by = stored.record;
  const [visit, event] = by.phase === "releasing" ? [release, "released" as const] : [withdraw, "withdrawn" as const];
  const ids = await pageOf(ledger, keys.jobsOfImport(by.id), by.after, BATCH);
  const page = [...(await ledger.readMany(ids)).values()];
  const jobs = page.map(({ record }) => record);
  const inputs = await readInputs(ledger, jobs);
  const live = await liveImports(ledger, [...new Set(jobs.flatMap((job) => job.imports))]);
  const clock = clockOf(context);

  const next =
    ids.length < BATCH
      ? inPhase(by, "done", clock.now)
      : { ...by, after: ids.at(-1), dueAt: clock.now + clock.leaseMs };
  const changes = new Map<string, Change>([[by.id, { from: stored, to: next, event }]]);
  const find = (id: string) => (changes.get(id)?.to as Job | undefined) ?? inputs.find(id);
  for (const from of page) {
    const to = visit(from.record, by, live, inputsOf(from.record, find), clock);
    if (to !== from.record) changes.set(to.id, { from, to: followInputs(to, find, live, clock), event });
  }
  const carrying = await withCarriedRejections(context, [...changes.values()]);
  const written = await commit(context, carrying, { unchanged: inputs.stored });
  if (typeof written !== "string") await catchUpWithSlotDecisions(context, written);
}
