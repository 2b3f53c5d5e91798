import { wakeUpId } from "../../queues/ids.ts";
import type { WakeUp } from "../../queues/queues.ts";
import { liveWorkers } from "../ledger/installation/presence.ts";
import type { Stored } from "../ledger/ledger.ts";
import { labelOf } from "../lifecycle/job.ts";
import { nextAction, RENDER_LANE } from "../lifecycle/next-action.ts";
import type { Context } from "./context.ts";

const MOST_WAITING_DOWNLOADS = 1000;

/** What a step answers when the same wake-up should come again. */
export interface Later {
  againInMs: number;
}

/** What a step answers when it failed. The ledger has the fault, and says what comes next. */
export interface Failed {
  failure: string;
}

export function isFailed(result: unknown): result is Failed {
  return typeof result === "object" && result !== null && "failure" in result;
}

export function isLater(result: unknown): result is Later {
  return typeof result === "object" && result !== null && "againInMs" in result;
}

export function wakeUpFor({ ledger }: Context, stored: Stored): WakeUp | undefined {
  const action = nextAction(stored.record, stored, ledger.now());
  if (!action) return undefined;
  const { id } = stored.record;
  const jobId = wakeUpId(action.queue, { ...stored, id });
  return { queue: action.queue, jobId, id, label: labelOf(stored.record), delayMs: action.waitMs };
}

/** A leased job needs no wake-up: its worker has it, and the sweep sees a lease run out. */
export async function wake(context: Context, stored: Stored): Promise<void> {
  const wakeUp = !stored.record.lease && wakeUpFor(context, stored);
  if (wakeUp) await context.queues.wake(wakeUp);
}

/** Two for each renderer: enough to keep it busy, and few enough that a new import's turn comes soon. */
async function renderSeats({ ledger }: Context): Promise<number> {
  return (
    2 *
    Math.max(
      1,
      (await liveWorkers(ledger)).reduce((sum, worker) => sum + worker.renders, 0),
    )
  );
}

async function admit(context: Context, lane: string): Promise<void> {
  const { ledger, settings } = context;
  const admitted =
    lane === RENDER_LANE
      ? await ledger.admit(lane, await renderSeats(context), 0)
      : await ledger.admit(lane, settings.maxInFlight, Math.max(MOST_WAITING_DOWNLOADS, 2 * settings.maxInFlight));
  await Promise.all(admitted.map((stored) => wake(context, stored)));
}

/** Wakes as many of a lane's ready jobs as it has free seats. So a huge import is woken a window at a time. */
export function feedLane(context: Context, lane: string): Promise<void> {
  return context.admissions(lane)(() => admit(context, lane));
}
