import type { z } from "zod";
import { NotFound } from "../../base/errors.ts";
import { snapshotsOf } from "../../evidence/import-files.ts";
import { membersAmong, sizeOf } from "../../ledger/indexes.ts";
import { keys } from "../../ledger/keys.ts";
import type { Stored } from "../../ledger/ledger.ts";
import { pageOfAny } from "../../ledger/listings.ts";
import type { Import } from "../../lifecycle/import.ts";
import type { Job } from "../../lifecycle/job.ts";
import { idRangeOf, isJobId } from "../../lifecycle/kinds.ts";
import { STATES, type State } from "../../lifecycle/states.ts";
import type { Context } from "../../runtime/context.ts";
import { findImport } from "../catalogs/find-import.ts";
import type { jobFilter } from "../requests.ts";

export type JobFilter = z.output<typeof jobFilter>;

/** One call looks at no more ids than this. It may then return few jobs, or none, with a cursor to go on from. */
const MOST_EXAMINED = 20_000;
const SCAN_PAGE = 500;
const FAULTLESS: State[] = ["held", "complete", "rejected", "cancelled"];

type IdSource = (cursor: string | undefined, count: number) => Promise<string[]>;

/** A newer import takes over an ended one's place in the indexes, so its jobs are listed from its snapshots. */
async function jobsOfEndedImport(context: Context, record: Import): Promise<string[] | undefined> {
  if (record.standing === "live" || !record.summary) return undefined;
  return context.caches.endedImportJobs(record.id, async () => {
    const ids = new Set<string>();
    for await (const snapshots of snapshotsOf(context.storage, record)) {
      for (const { clips, videos } of snapshots) for (const job of [...clips, ...videos]) ids.add(job.id);
    }
    return [...ids].sort();
  });
}

/** Pages through the smallest index that the filter names, and asks the others about each page. */
async function candidatesFor(context: Context, filter: JobFilter): Promise<{ source: IdSource; alsoIn: string[] }> {
  const { ledger } = context;
  const keeper = filter.import ? (await findImport(context, filter.import)).keeper : undefined;
  const ended = keeper && (await jobsOfEndedImport(context, keeper));
  const isStopped = filter.state === "dead" || filter.state === "needs_attention";
  const indexes = [
    keeper && !ended && keys.jobsOfImport(keeper.id),
    filter.state && (isStopped && filter.error ? keys.stoppedBy(filter.state, filter.error) : keys.state(filter.state)),
    filter.product && keys.jobsOfProduct(filter.product),
    filter.awaiting_approval && keys.awaitingApproval,
  ].filter((index) => typeof index === "string");
  if (ended) {
    const after = (cursor = "") => ended.findLastIndex((id) => id <= cursor) + 1;
    return { source: async (cursor, count) => ended.slice(after(cursor), after(cursor) + count), alsoIn: indexes };
  }
  const sizes = await Promise.all(indexes.map((index) => sizeOf(ledger, index)));
  const smallest = indexes[sizes.indexOf(Math.min(...sizes))];
  const walked = smallest
    ? [smallest]
    : STATES.filter((state) => !filter.error || !FAULTLESS.includes(state)).map(keys.state);
  const source: IdSource = (cursor, count) => pageOfAny(ledger, walked, cursor, count);
  return { source, alsoIn: indexes.filter((index) => index !== smallest) };
}

function matches(job: Job, { state, product, error }: JobFilter): boolean {
  return (
    (!state || job.state === state) && (!product || job.product === product) && (!error || job.fault?.class === error)
  );
}

/** Jobs in the order of their ids, so clips come before videos. */
export async function findJobs(context: Context, filter: JobFilter, start: string | undefined, limit: number) {
  const { ledger } = context;
  const { source, alsoIn } = await candidatesFor(context, filter);
  const found: Stored[] = [];
  const [first, end] = filter.kind ? idRangeOf(filter.kind) : [];
  let cursor = first && (start ?? "") < first ? first : start;
  for (let examined = 0, count = limit + 1; examined < MOST_EXAMINED; examined += count, count = SCAN_PAGE) {
    const page = (await source(cursor, count)).filter((id) => !end || id < end);
    let ids = page;
    for (const index of alsoIn) ids = await membersAmong(ledger, index, ids);
    for (const stored of (await ledger.readMany(ids)).values()) {
      if (!matches(stored.record, filter)) continue;
      if (found.length === limit) return { found, cursor: found.at(-1)?.record.id };
      found.push(stored);
    }
    if (page.length < count) return { found, cursor: undefined };
    cursor = page.at(-1);
  }
  return { found, cursor };
}

export async function readJob({ ledger }: Context, id: string): Promise<Stored> {
  const stored = isJobId(id) ? await ledger.read(id) : undefined;
  if (!stored) throw new NotFound(`There is no job ${id.slice(0, 80)}.`);
  return stored;
}
