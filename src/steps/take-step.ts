import type { Stored } from "../ledger/ledger.ts";
import { RETRY_LIMITS } from "../lifecycle/error-classes.ts";
import type { Stage } from "../lifecycle/job.ts";
import { type NextAction, nextAction, type Step } from "../lifecycle/next-action.ts";
import { afterFault, afterFaultInPlace } from "../lifecycle/retry.ts";
import { buy } from "../purchase/buy.ts";
import { collect } from "../purchase/collect.ts";
import { poll } from "../purchase/poll.ts";
import { reconcile } from "../purchase/reconcile.ts";
import { commit } from "../runtime/advance.ts";
import { type Context, clockOf } from "../runtime/context.ts";
import { faultOf, pauseFor } from "../runtime/faults.ts";
import { reclaim } from "../runtime/lease.ts";
import { type Failed, isLater, type Later, wake, wakeUpFor } from "../runtime/wake.ts";
import { render } from "./render.ts";
import { review } from "./review.ts";
import { catchUpWithInputs, updateDependents } from "./update-dependents.ts";

/** A paid job's inputs may have changed while it could not follow them. Whatever moves it here also wakes it. */
function inStepWithInputs(step: (context: Context, due: Stored<never>) => Promise<unknown>) {
  return async (context: Context, due: Stored<never>) =>
    ((due as Stored).record.purchase && (await catchUpWithInputs(context, due))) || step(context, due);
}

/** A step that changed nothing returns a `Later`. */
const STEPS: Record<Step, (context: Context, due: Stored<never>) => Promise<unknown>> = {
  submit: inStepWithInputs(buy),
  reconcile,
  poll,
  download: collect,
  render,
  review: inStepWithInputs(review),
  reclaim,
  update_dependents: updateDependents,
};

/** Answers a wake-up. It may be stale, early, repeated or hand-made: the ledger says what is to be done. */
export async function takeStep(
  context: Context,
  queue: Stage,
  id: string,
  wakeUpId?: string,
): Promise<Later | Failed | undefined> {
  const { ledger } = context;
  const stored = await ledger.read(id);
  const action = stored && nextAction(stored.record, stored, ledger.now());
  if (!stored || !action) return undefined;

  const comeBack = async (waiting: Stored) => {
    const wakeUp = wakeUpFor(context, waiting);
    if (wakeUp && wakeUp.jobId === wakeUpId && !waiting.record.lease) return { againInMs: wakeUp.delayMs };
    await wake(context, waiting);
    return undefined;
  };
  if (action.queue !== queue || action.waitMs > 0) return comeBack(stored);

  let failed: Failed | undefined;
  const watched: Context = {
    ...context,
    onFault(job, fault) {
      if (job === id) failed = { failure: `${fault.class}: ${fault.message}` };
    },
  };
  const result = await STEPS[action.step](watched, stored as Stored<never>).catch((error) =>
    countFailure(watched, stored, action, error),
  );
  if (!isLater(result)) return failed;
  const dueAt = await ledger.reschedule(id, stored.token, result.againInMs);
  return dueAt === undefined ? undefined : comeBack({ ...stored, dueAt });
}

/** Records a fault that a step threw while it held no lease, and retries it by its class as a leased step's is. */
async function countFailure(context: Context, from: Stored, { step, queue }: NextAction, error: unknown) {
  if (context.stopping.aborted) return { againInMs: 0 };
  const job = from.record;
  const fault = faultOf(error);
  context.log.warn({ job: job.id, error: fault.class, reason: fault.message }, `${step}_failed`);
  await pauseFor(context, fault);
  if (RETRY_LIMITS[fault.class] === Number.POSITIVE_INFINITY) return { againInMs: context.settings.retryMs };
  const retry = step === "reconcile" || step === "update_dependents" ? afterFaultInPlace : afterFault;
  const to = retry(job, fault, queue, clockOf(context));
  // A conflict means that the step did move the job, and whatever comes next has its own wake-up.
  await commit(context, [{ from, to, event: "failed", attempt: { number: job.attempts, fault } }]);
  return undefined;
}
