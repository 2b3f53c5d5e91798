import type { Change, CommitOptions, Ledger, Refused, Stored, Why } from "../ledger/ledger.ts";
import { isJob, type LedgerRecord } from "../ledger/records.ts";
import type { Clock, Job } from "../lifecycle/job.ts";
import { laneAt, laneOf } from "../lifecycle/next-action.ts";
import { collectedSend } from "../lifecycle/sends.ts";
import { type Context, clockOf } from "./context.ts";
import { mirrorDeadLetter } from "./dead-letter.ts";
import { feedLane, wake } from "./wake.ts";

/** Works out a record's next value from its present one. Undefined, or the same record, leaves it alone. */
export type Move<R extends LedgerRecord> = (record: R, clock: Clock) => LedgerRecord | undefined;

/** Commits the changes, then wakes the jobs that they made due. A crash in between loses only time: the sweep wakes them. */
export async function commit(
  context: Context,
  changes: Change[],
  options?: CommitOptions,
): Promise<Stored<LedgerRecord>[] | Refused> {
  const written = await context.ledger.commit(changes, options);
  if (typeof written === "string") return written;
  const followUps: Promise<void>[] = [];
  const lanes = new Set<string | undefined>();
  changes.forEach(({ from, to, event, removes }, index) => {
    if (!isJob(to) || removes) return;
    const before = from?.record as Job | undefined;
    followUps.push(wake(context, written[index] as Stored));
    if ((to.state === "dead") !== (before?.state === "dead")) followUps.push(mirrorDeadLetter(context, to));
    if (to.state === "ready") lanes.add(laneOf(to));
    if (before && (laneOf(before) !== laneOf(to) || to.state === "ready")) lanes.add(laneOf(before));
    // A lane also waits while too many downloads do.
    const collected = before?.state === "downloading" && !to.lease && collectedSend(to);
    if (collected) lanes.add(laneAt(collected.provider, to.kind));
    if (before) reportChange(context, before, to, event);
  });
  for (const lane of lanes) if (lane) followUps.push(feedLane(context, lane));
  await Promise.all(followUps);
  return written;
}

function reportChange({ log, onFault }: Context, before: Job, job: Job, event: string): void {
  const trouble = job.fault !== before.fault && job.fault;
  if (trouble) onFault?.(job.id, trouble);
  log[trouble ? "warn" : "debug"](
    { job: job.id, state: job.state, error: job.fault?.class, reason: job.fault?.message },
    event,
  );
}

/** Read, change, commit: `attempt` gets the record anew for as long as it answers that another write came first. */
export async function untilNoConflict<R extends LedgerRecord, Result>(
  ledger: Ledger,
  known: Stored<R> | string,
  attempt: (from: Stored<R> | undefined) => Promise<Result | "conflict">,
): Promise<Result> {
  const id = typeof known === "string" ? known : known.record.id;
  let from = typeof known === "string" ? await ledger.read<R>(id) : known;
  for (; ; from = await ledger.read<R>(id)) {
    const result = await attempt(from);
    if (result !== "conflict") return result;
  }
}

/** Commits one change. Only a commit that reserves can be refused for more than a conflict. */
export async function commitOne<R extends LedgerRecord>(
  context: Context,
  change: Change,
): Promise<Stored<R> | "conflict"> {
  const written = await commit(context, [change]);
  return typeof written === "string" ? "conflict" : (written[0] as Stored<R>);
}

/** Records one transition of a record, given as it was read or by its id. Returns the record as it then stands. */
export function advance<R extends LedgerRecord = Job>(
  context: Context,
  known: Stored<R> | string,
  why: Why,
  move: Move<R>,
): Promise<Stored<R> | undefined> {
  return untilNoConflict<R, Stored<R> | undefined>(context.ledger, known, async (from) => {
    const to = from && move(from.record, clockOf(context));
    return !to || to === from.record ? from : commitOne<R>(context, { from, to, ...why });
  });
}
