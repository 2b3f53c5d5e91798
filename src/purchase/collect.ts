import { writeFile } from "node:fs/promises";
import { replyKey } from "../evidence/job-files.ts";
import type { Stored } from "../ledger/ledger.ts";
import { takeLink } from "../ledger/tasks.ts";
import { FaultError } from "../lifecycle/error-classes.ts";
import type { PaidJob } from "../lifecycle/job.ts";
import type { TaskStatus } from "../providers/contract.ts";
import type { Context } from "../runtime/context.ts";
import { withLease } from "../runtime/lease.ts";
import { storeOutput } from "../runtime/store-output.ts";
import { acceptedSend, recordFailure } from "./poll.ts";

/** Copies a finished task's output into storage. However it fails, it never buys another. */
export function collect(context: Context, due: Stored<PaidJob>): Promise<void> {
  const send = acceptedSend(due.record);
  const provider = context.providers.get(send.provider, send.address);
  const origin = { send: send.number, task: send.task, cost: send.cost, attempt: send.attempt, sources: send.sources };
  return withLease(context, due, (lease) =>
    storeOutput(context, lease, origin, async (file) => {
      if (send.carriesResult) return copyReply(context, replyKey(due.record.id, send), file);
      const link = await takeLink(context.ledger, due.record.id, send);
      const task = link ? ({ phase: "succeeded", link } as TaskStatus) : await provider.poll(send.task, send.model);
      if (task.phase === "failed") return recordFailure(context, lease.stored, task).then(() => undefined);
      if (task.phase === "running") throw new Error(`The provider now says that the task is ${task.status}.`);
      await provider.download(task.link, file, lease.signal);
      return { timings: task.timings };
    }),
  );
}

async function copyReply({ storage }: Context, key: string, file: string) {
  const reply = await storage.read(key);
  if (!reply)
    throw new FaultError({ class: "output_gone", message: "Storage lost its reply, and the provider keeps no copy." });
  await writeFile(file, reply);
  return {};
}
