import type { Stored } from "../ledger/ledger.ts";
import { takeLink } from "../ledger/tasks.ts";
import type { PaidJob } from "../lifecycle/job.ts";
import type { Context } from "../runtime/context.ts";
import { withLease } from "../runtime/lease.ts";
import { storeOutput } from "../runtime/store-output.ts";
import { acceptedSend, recordFailure } from "./poll.ts";

/** Copies a finished task's output into storage. However it fails, it never buys another. */
export function collect(context: Context, due: Stored<PaidJob>): Promise<void> {
  const send = acceptedSend(due.record);
  const provider = context.providers.get(send.provider, send.address);
  const origin = { send: send.number, task: send.task, cost: send.cost, attempt: send.attempt };
  return withLease(context, due, (lease) =>
    storeOutput(context, lease, origin, async (file) => {
      let link = await takeLink(context.ledger, due.record.id, send);
      if (!link) {
        const task = await provider.poll(send.task, send.model);
        if (task.phase === "failed") return recordFailure(context, lease.stored, task).then(() => undefined);
        if (task.phase === "running") throw new Error(`The provider now says that the task is ${task.status}.`);
        link = task.link;
      }
      await provider.download(link, file, lease.signal);
      return {};
    }),
  );
}
