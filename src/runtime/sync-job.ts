import { setTimeout as sleep } from "node:timers/promises";
import { addReceipt, readEvidence } from "../evidence/job-files.ts";
import type { AttemptFacts } from "../ledger/history/entries.ts";
import { LedgerLost, type Stored } from "../ledger/ledger.ts";
import { type Clip, type Job, newJob, type Seed, type Send, seedOf } from "../lifecycle/job.ts";
import { type Evidence, restore } from "../lifecycle/restore.ts";
import { letGo } from "../lifecycle/resume.ts";
import { withSends } from "../lifecycle/sends.ts";
import { type Move, record, type Why } from "./advance.ts";
import { type Context, clockOf } from "./context.ts";
import { faultOf, pauseFor } from "./faults.ts";

const REBUILD_CHECK_MS = 200;

/** Records a fact about a job, whoever holds its lease, and even if the ledger has forgotten the job. */
async function recordFact<J extends Job>(
  context: Context,
  seed: Seed,
  known: Stored<J> | undefined,
  why: Why,
  move: Move<J>,
) {
  for (let from = known ?? (await context.ledger.read<J>(seed.id)); ; from = await context.ledger.read<J>(seed.id)) {
    const clock = clockOf(context);
    const before = from?.record ?? (letGo(newJob(seed, clock.now), clock) as J);
    const moved = move(before, clock) ?? before;
    if (moved === from?.record) return from;
    // A job that the ledger had forgotten has no videos there either. They follow it as they are made again.
    const to = !from && moved.kind === "clip" ? { ...moved, videosBehind: undefined } : moved;
    const written = await record(context, [{ from, to, ...why, fromEvidence: true }]);
    if (written !== "conflict") return written[0] as Stored<J>;
  }
}

/** Reads what storage knows of a job back into the ledger. */
export async function absorb<J extends Job>(
  context: Context,
  id: string,
  read?: Evidence,
): Promise<Stored<J> | undefined> {
  const evidence = read ?? (await readEvidence(context.storage, id));
  if (!evidence.seed) return context.ledger.read<J>(id);
  return recordFact<J>(context, evidence.seed, undefined, { event: "read_from_storage" }, (job, clock) =>
    restore(job, evidence, clock),
  );
}

/** Tells both witnesses what became of a send. Each is told whether or not the other can be. */
export async function recordOutcome(
  context: Context,
  stored: Stored<Clip>,
  send: Send,
  facts: Partial<AttemptFacts> = {},
  event: string = send.outcome,
) {
  const { id } = stored.record;
  const { outcome, task, fault, cost } = send;
  const why = { event, attempt: { number: send.attempt, outcome, task, fault, cost, ...facts } };

  async function tellStorage() {
    if (outcome === "unknown") return;
    await addReceipt(context.storage, id, send).catch((error) => pauseFor(context, faultOf(error)));
  }

  async function tellLedger() {
    if (outcome === "refused" && fault) await pauseFor(context, fault, send.provider);
    for (let known: Stored<Clip> | undefined = stored; ; known = undefined) {
      try {
        return await recordFact(context, seedOf(stored.record), known, why, (clip, clock) =>
          withSends(clip, [send], clock),
        );
      } catch (error) {
        // The rebuild may have listed this job's folder before the receipt was in it.
        if (!(error instanceof LedgerLost) || context.stopping.aborted) throw error;
        await sleep(REBUILD_CHECK_MS);
      }
    }
  }

  const told = await Promise.allSettled([tellLedger(), tellStorage()]);
  for (const result of told) if (result.status === "rejected") throw result.reason;
}
