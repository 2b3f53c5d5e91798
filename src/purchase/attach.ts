import { Conflict, Refusal, Unreachable } from "../base/errors.ts";
import { taskHolder } from "../ledger/tasks.ts";
import { FaultError } from "../lifecycle/error-classes.ts";
import type { PaidJob, Send } from "../lifecycle/job.ts";
import { promptOf } from "../lifecycle/kinds.ts";
import { currentSends, lastSend } from "../lifecycle/sends.ts";
import type { Context } from "../runtime/context.ts";

/**
 * Checks a task that a person names for the job's unknown send, and refuses one that cannot be its own.
 * Returns whether the provider confirms that it is. The output of one that it does not is held for approval.
 */
export async function checkTask(context: Context, job: PaidJob, task: string): Promise<boolean> {
  const send = lastSend(job) as Send;
  const provider = context.providers.get(send.provider, send.address);
  // A task that an earlier send of this generation made has the right output too.
  const sends = currentSends(job).filter(({ model }) => model === send.model);
  const question = {
    task,
    model: send.model,
    prompt: promptOf(job) ?? "",
    references: sends.flatMap(({ reference }) => reference ?? []),
    since: Math.min(...sends.map(({ at }) => at)),
  };
  await provider.poll(task, send.model).catch((error) => explain(error, send, task));
  const holder = await taskHolder(context, job.id, send, task);
  if (holder) throw new Conflict(`Task ${task} already belongs to ${holder}.`);
  // If the history does not answer, attach the task unconfirmed: its output may expire meanwhile.
  const verdict = await provider
    .compareTask?.(question)
    .catch((error) => (error instanceof FaultError ? undefined : Promise.reject(error)));
  if (verdict === "different")
    throw new Conflict(`${send.provider} shows another request for task ${task} than the one sent for ${job.product}.`);
  return verdict === "same";
}

function explain(error: unknown, { provider }: Send, task: string): never {
  if (!(error instanceof FaultError)) throw error;
  if (error.fault.class === "task_missing") throw new Refusal(`${provider} knows no task ${task}.`);
  const message = `The task could not be checked with ${provider}: ${error.message}`;
  throw error.fault.class === "auth" ? new Refusal(message) : new Unreachable(message);
}
