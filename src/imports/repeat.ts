import type { Change, Stored } from "../ledger/ledger.ts";
import { endImport, type Import, inPhase } from "../lifecycle/import.ts";
import type { Context } from "../runtime/context.ts";

export function isUndecidedRepeat({ repeats, phase, expanded }: Import): boolean {
  return repeats !== undefined && phase === "expanding" && !expanded;
}

/**
 * For an import with the file and plan of a live one, once its images are known. If it wants the same videos, it
 * becomes another name for that one's work, and no job is written. Otherwise it supersedes that one now.
 */
export async function decideRepeat({ ledger, settings }: Context, stored: Stored<Import>): Promise<void> {
  const { record } = stored;
  const first = (await ledger.read<Import>(record.repeats?.id as string)) as Stored<Import>;
  const [isLive, firstIsLive] = [record.standing === "live", first.record.standing === "live"];
  const { new: added, changed, removed } = record.summary?.diff ?? {};
  const dueAt = ledger.now() + settings.leaseMs;
  const changes: Change[] = [];
  if (!added && !changed && !removed && (firstIsLive || !isLive)) {
    const sameAs = first.record.id;
    changes.push({ from: stored, to: inPhase({ ...record, sameAs }, "done", dueAt), event: "unchanged" });
  } else {
    changes.push({ from: stored, to: { ...record, expanded: { chunk: 0, entry: 0, products: 0 } }, event: "differs" });
    if (firstIsLive)
      changes.push({
        from: first,
        to: endImport(first.record, "superseded", dueAt),
        event: "superseded",
        note: record.id,
      });
  }
  await ledger.commit(changes, { unchanged: [first] });
}
