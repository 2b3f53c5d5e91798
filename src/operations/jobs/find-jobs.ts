import type { z } from "zod";
import { NotFound } from "../../base/errors.ts";
import { hasEnded, type Named } from "../../imports/named.ts";
import { pageOfAny } from "../../ledger/indexes/listings.ts";
import { membersAmong, sizeOf } from "../../ledger/indexes/reading.ts";
import { keys } from "../../ledger/keys.ts";
import type { Job, Seed } from "../../lifecycle/job.ts";
import { idRangeOf, isJobId } from "../../lifecycle/kinds.ts";
import { STATES, type State } from "../../lifecycle/states.ts";
import type { Context } from "../../runtime/context.ts";
import { findJobRecords } from "../../runtime/ended.ts";
import { findImport, jobIndexOf } from "../catalogs/find-import.ts";
import { jobsFrom, seedsIn, snapshotsOfNamed } from "../catalogs/past-imports.ts";
import { recordsIn } from "../records.ts";
import type { jobFilter } from "../requests.ts";
import { type Search, searchFor } from "./search.ts";

export type JobFilter = Partial<z.output<typeof jobFilter>>;

/** One call looks at no more ids than this. It may then return few jobs, or none, with a cursor to go on from. */
const MOST_EXAMINED = 20_000;
const SCAN_PAGE = 500;
const FAULTLESS: State[] = ["held", "complete", "rejected", "cancelled"];

/** Gives the next jobs after a cursor that may match, with the id of the last that it looked at if there may be more. */
type Pager = (
  cursor: string | undefined,
  count: number,
  end: string | undefined,
) => Promise<{ jobs: Job[]; last?: string }>;

/** The slots have moved on from an import that has ended, so its jobs are listed from its snapshots. */
async function endedImportPager(context: Context, named: Named): Promise<Pager> {
  const { record } = named;
  const seeds = await context.caches.endedImportJobs(record.id, async () => {
    const all = new Map<string, Seed>();
    for await (const snapshots of snapshotsOfNamed(context, named))
      for (const seed of snapshots.flatMap((snapshot) => seedsIn(snapshot, record))) all.set(seed.id, seed);
    return [...all.values()].sort((a, b) => (a.id < b.id ? -1 : 1));
  });
  return async (cursor = "", count, end) => {
    const start = seeds.findLastIndex(({ id }) => id <= cursor) + 1;
    const page = seeds.slice(start, start + count).filter(({ id }) => !end || id < end);
    return { jobs: await jobsFrom(context, page, record), last: page[count - 1]?.id };
  };
}

/** Pages through the smallest index that the filter names, and asks the others about each page. */
async function pagerFor(context: Context, filter: JobFilter, search: Search | undefined): Promise<Pager> {
  const { ledger } = context;
  const named = filter.import ? await findImport(context, filter.import) : undefined;
  if (named?.record.summary && hasEnded(named)) return endedImportPager(context, named);
  const isStopped = filter.state === "dead" || filter.state === "needs_attention";
  const indexes = [
    named && jobIndexOf(named),
    filter.state && (isStopped && filter.error ? keys.stoppedBy(filter.state, filter.error) : keys.state(filter.state)),
    filter.product && keys.jobsOfProduct(filter.product),
    filter.awaiting_approval && keys.awaitingApproval,
    filter.stale && keys.stale,
  ].filter((index) => typeof index === "string");
  const sizes = await Promise.all(indexes.map((index) => sizeOf(ledger, index)));
  const smallest = search?.indexes ? undefined : indexes[sizes.indexOf(Math.min(...sizes))];
  const states = STATES.filter((state) => !filter.error || !FAULTLESS.includes(state));
  const walked = search?.indexes ?? (smallest ? [smallest] : states.map(keys.state));
  return async (cursor, count, end) => {
    const page = (await pageOfAny(ledger, walked, cursor, count)).filter((id) => !end || id < end);
    let ids = page;
    for (const index of indexes) if (index !== smallest) ids = await membersAmong(ledger, index, ids);
    return { jobs: recordsIn(await ledger.readEach(ids)), last: page[count - 1] };
  };
}

function matches(job: Job, { state, product, error, awaiting_approval, stale }: JobFilter): boolean {
  const isAsked =
    (!state || job.state === state) && (!product || job.product === product) && (!stale || job.stale !== undefined);
  return isAsked && (!error || job.fault?.class === error) && (!awaiting_approval || job.awaitsApproval === true);
}

/** Jobs in the order of their ids, so videos come last. Only an ended import lists jobs that have left Redis. */
export async function findJobs(context: Context, filter: JobFilter, start: string | undefined, limit: number) {
  const search = filter.search ? await searchFor(context.ledger, filter.search) : undefined;
  const nextPage = await pagerFor(context, filter, search);
  const jobs: Job[] = [];
  const [first, end] = filter.kind ? idRangeOf(filter.kind) : [];
  let cursor = first && (start ?? "") < first ? first : start;
  for (let examined = 0, count = limit + 1; examined < MOST_EXAMINED; examined += count, count = SCAN_PAGE) {
    const page = await nextPage(cursor, count, end);
    const fitting = page.jobs.filter((one) => matches(one, filter));
    for (const job of (await search?.among(fitting)) ?? fitting) {
      if (jobs.length === limit) return { jobs, cursor: jobs.at(-1)?.id };
      jobs.push(job);
    }
    cursor = page.last;
    if (!cursor) break;
  }
  return { jobs, cursor };
}

/** From Redis, or from storage once it has left. */
export async function readJob(context: Context, id: string): Promise<Job> {
  const job = isJobId(id) ? (await findJobRecords(context, [id])).get(id) : undefined;
  if (!job) throw new NotFound(`There is no job ${id.slice(0, 80)}.`);
  return job;
}
