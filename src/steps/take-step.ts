import type { Stored } from "../ledger/ledger.ts";
import type { Stage } from "../lifecycle/job.ts";
import { nextAction, type Step } from "../lifecycle/next-action.ts";
import { submit } from "../purchase/buy.ts";
import { download } from "../purchase/collect.ts";
import { poll } from "../purchase/poll.ts";
import { reconcile } from "../purchase/reconcile.ts";
import type { Context } from "../runtime/context.ts";
import { faultOf, pauseFor } from "../runtime/faults.ts";
import { reclaim } from "../runtime/lease.ts";
import { wake, wakeUpFor } from "../runtime/wake.ts";
import { render } from "./render.ts";
import { review } from "./review.ts";
import { tellVideos } from "./update-dependents.ts";

/** A step that changed nothing returns how long to wait before it is taken again. */
const STEPS: Record<Step, (context: Context, due: Stored<never>) => Promise<unknown>> = {
  submit,
  reconcile,
  poll,
  download,
  render,
  review,
  reclaim,
  tell_videos: tellVideos,
};

/**
 * Answers a wake-up. It may be stale, early, repeated or hand-made: the ledger says what is to be done.
 * Returns how long until the same wake-up should come again, if it should.
 */
export async function takeStep(
  context: Context,
  queue: Stage,
  id: string,
  wakeUpId?: string,
): Promise<number | undefined> {
  const { ledger, settings } = context;
  const stored = await ledger.read(id);
  const action = stored && nextAction(stored.record, stored, ledger.now());
  if (!stored || !action) return undefined;

  const comeBack = async (waiting: Stored) => {
    const wakeUp = wakeUpFor(context, waiting);
    if (wakeUp?.jobId === wakeUpId && !waiting.record.lease) return wakeUp?.delayMs;
    await wake(context, waiting);
    return undefined;
  };
  if (action.queue !== queue || action.waitMs > 0) return comeBack(stored);

  const waitMs = await STEPS[action.step](context, stored as Stored<never>).catch(async (error) => {
    if (context.stopping.aborted) return 0;
    const fault = faultOf(error);
    context.log.warn({ job: id, error: fault.class, reason: fault.message }, `${action.step}_failed`);
    await pauseFor(context, fault);
    return settings.retryMs;
  });
  if (typeof waitMs !== "number") return undefined;
  const dueAt = await ledger.putOff(id, stored.token, waitMs);
  return dueAt === undefined ? undefined : comeBack({ ...stored, dueAt });
}
