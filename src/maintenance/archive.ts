import { archiveSegment } from "../ledger/history/archive.ts";
import { tryLock } from "../ledger/installation/presence.ts";
import type { Context } from "../runtime/context.ts";

/** Copies old ledger entries to storage for up to `forMs`, in one process at a time. */
export async function archive({ ledger, storage, settings, stopping }: Context, forMs: number): Promise<void> {
  const until = ledger.now() + forMs;
  if (!(await tryLock(ledger, "archive", forMs))) return;
  while ((await archiveSegment(ledger, storage, settings.archiveMs)) && ledger.now() < until && !stopping.aborted);
}
