import { type QueueName, WORKED_QUEUES } from "../../queues/names.ts";
import { readStoredQueuePause, storeQueuePause } from "../evidence/installation-files.ts";
import type { WorkerPresence } from "../ledger/installation/presence.ts";
import type { Context } from "../runtime/context.ts";
import { pauseBy } from "./providers.ts";
import type { OverviewView } from "./views.ts";

/** Storage first, so that losing Redis does not start the work again. */
export async function setQueuesPaused(context: Context, by: string, names: QueueName[], paused: boolean) {
  const { ledger, storage, queues } = context;
  for (const name of names) {
    await storeQueuePause(storage, name, paused ? pauseBy(by, ledger.now()) : undefined);
    await (paused ? queues.get(name).pause() : queues.get(name).resume());
  }
}

/** The queues in which nothing can move. With no worker at all, that is said once and not for each. */
export async function stoppedQueues(
  { storage, queues, settings }: Context,
  workers: WorkerPresence[],
): Promise<OverviewView["stopped_queues"]> {
  const stopped = WORKED_QUEUES.map(async (queue) => {
    if (await queues.get(queue).isPaused()) {
      const pause = await readStoredQueuePause(storage, queue).catch(() => undefined);
      const problem = `The ${queue} queue is paused${pause ? ` by ${pause.by}` : ""}, so its work waits.`;
      return { queue, cause: "paused" as const, problem };
    }
    const isNeeded = workers.length > 0 && (queue !== "notify" || settings.webhook);
    if (!isNeeded || workers.some((worker) => worker.queues.includes(queue))) return [];
    return { queue, cause: "unserved" as const, problem: `No worker takes the ${queue} queue, so its work waits.` };
  });
  return (await Promise.all(stopped)).flat();
}
