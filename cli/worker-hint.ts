import type { State } from "../src/lifecycle/states.ts";
import { paidIn } from "../src/operations/reports/kinds.ts";
import type { Service } from "../src/operations/service.ts";
import type { ImportView, OverviewView } from "../src/operations/views.ts";
import { say } from "./output.ts";

/** The states in which a decision leaves a job for a worker. */
const NEED_WORKER: State[] = ["ready", "accepted", "downloading"];

export async function hintIfImportWaits(service: Service, view: ImportView): Promise<ImportView> {
  if (!view.settled) await hint(service, () => true);
  return view;
}

export function hintIfJobsWait(service: Service): Promise<void> {
  return hint(service, (view) => NEED_WORKER.some((state) => view.counts[state] || paidIn(view, state)));
}

/** A command that only lets work go looks as if it had failed when nothing picks the work up. */
async function hint(service: Service, hasWork: (overview: OverviewView) => boolean): Promise<void> {
  // The command is done by now, and must not be reported as failed for want of a hint.
  const overview = await service.overview().catch(() => undefined);
  if (!overview || !hasWork(overview)) return;
  for (const { problem } of overview.stopped_queues) say(problem);
  if (overview.workers.length === 0)
    say("No worker is running, so the work waits. Use `reelqueue run`, or start `reelqueue worker` or `serve`.");
}
