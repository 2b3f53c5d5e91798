import { once } from "node:events";
import { WORKED_QUEUES, type WorkedQueue } from "../../queues/names.ts";
import { Refusal } from "../../src/base/errors.ts";
import type { Context } from "../../src/runtime/context.ts";
import { checkSetUp, startWorkers } from "../../workers/start.ts";
import { readConfig } from "../config.ts";
import { noteDataFolder } from "../data-folders/notes.ts";
import { outlastFullDisk } from "../disk/outlast.ts";
import { stopSignal } from "../stop-signal.ts";
import { withContext } from "../wiring.ts";

function queuesIn(list: string): WorkedQueue[] {
  return list.split(",").map((name) => {
    const queue = WORKED_QUEUES.find((known) => known === name.trim());
    if (!queue) throw new Refusal(`--queues: no worker takes "${name}". Choose from ${WORKED_QUEUES.join(", ")}.`);
    return queue;
  });
}

/** Works until the process is asked to stop, and then finishes the submits under way. */
export async function workUntilStopped(context: Context, queues = WORKED_QUEUES): Promise<void> {
  const { stopping, log } = context;

  const workers = await startWorkers(context, queues).catch((error) =>
    stopping.aborted ? undefined : Promise.reject(error),
  );
  log.info({ queues }, "workers_started");
  if (!stopping.aborted) await once(stopping, "abort");
  log.info("workers_stopping");
  await workers?.close();
  log.info("workers_stopped");
}

export async function worker(options: { queues?: string }): Promise<void> {
  const config = readConfig();
  const queues = options.queues ? queuesIn(options.queues) : WORKED_QUEUES;
  const { signal } = stopSignal(config.submitTimeoutMs);
  await noteDataFolder(config);
  await outlastFullDisk(config, signal, () =>
    withContext(config, { patient: true, logLevel: "info", stopping: signal }, async (context) => {
      await checkSetUp(context, queues);
      await workUntilStopped(context, queues);
    }),
  );
}
