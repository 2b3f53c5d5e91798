import type { Cause } from "../ledger/history/entries.ts";
import type { Change, CommitOptions, LedgerRecord, Refused, Stored } from "../ledger/ledger.ts";
import type { Clock, Job } from "../lifecycle/job.ts";
import { laneOf } from "../lifecycle/next-action.ts";
import { sendNumbered } from "../lifecycle/sends.ts";
import { type Context, clockOf } from "./context.ts";
import { mirrorDeadLetter } from "./dead-letter.ts";
import { feedLane, wake } from "./wake.ts";

/** Works out a job's next record from its present one. Undefined, or the same record, leaves it alone. */
export type Move<J extends Job> = (job: J, clock: Clock) => Job | undefined;

export type Why = Cause & Pick<Change, "fromEvidence">;

/** Commits the changes, then wakes what they made due. A crash in between loses only time: the sweep wakes it. */
export async function record(
  context: Context,
  changes: Change[],
  options?: CommitOptions,
): Promise<Stored<LedgerRecord>[] | Refused> {
  const written = await context.ledger.commit(changes, options);
  if (typeof written === "string") return written;
  const followUps: Promise<void>[] = [];
  const lanes = new Set<string | undefined>();
  changes.forEach(({ from, to, event }, index) => {
    if (to.kind === "import") return;
    const before = from?.record as Job | undefined;
    followUps.push(wake(context, written[index] as Stored));
    if ((to.state === "dead") !== (before?.state === "dead")) followUps.push(mirrorDeadLetter(context, to));
    if (to.state === "ready") lanes.add(laneOf(to));
    if (before && (laneOf(before) !== laneOf(to) || to.state === "ready")) lanes.add(laneOf(before));
    // A lane also waits while too many downloads do.
    if (before?.state === "downloading" && to.kind === "clip" && !to.lease)
      lanes.add(sendNumbered(to, to.collecting)?.provider);
    if (before) logChange(context, before, to, event);
  });
  for (const lane of lanes) if (lane) followUps.push(feedLane(context, lane));
  await Promise.all(followUps);
  return written;
}

function logChange({ log }: Context, before: Job, job: Job, event: string): void {
  const isTrouble = job.fault && job.fault !== before.fault;
  log[isTrouble ? "warn" : "debug"](
    { job: job.id, state: job.state, error: job.fault?.class, reason: job.fault?.message },
    event,
  );
}

/** Records one job's transition and wakes its next stage. If the job has changed meanwhile, `move` sees it anew. */
export async function advance<J extends Job>(
  context: Context,
  from: Stored<J>,
  why: Why,
  move: Move<J>,
): Promise<Stored<J> | undefined> {
  for (let stored: Stored<J> | undefined = from; stored; stored = await context.ledger.read<J>(from.record.id)) {
    const to = move(stored.record, clockOf(context));
    if (!to || to === stored.record) return undefined;
    const written = await record(context, [{ from: stored, to, ...why }]);
    if (written !== "conflict") return written[0] as Stored<J>;
  }
  return undefined;
}
