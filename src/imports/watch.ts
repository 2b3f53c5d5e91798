import { counted } from "../base/counted.ts";
import { hinderingIn } from "../catalog/findings.ts";
import { readPauses } from "../ledger/installation/pauses.ts";
import type { State } from "../lifecycle/states.ts";
import type { Context } from "../runtime/context.ts";
import { findImports } from "../runtime/ended.ts";
import { named } from "./named.ts";
import { progressOf } from "./progress.ts";

/** How far an import has come, for its job in Bull Board. */
export interface Watch {
  isOpen: boolean;
  /** In percent. */
  progress: number;
  summary: string;
  failure?: string;
}

export async function watchImport(context: Context, id: string): Promise<Watch | undefined> {
  const { ledger } = context;
  const [record] = await findImports(context, [id]);
  if (!record) return undefined;
  const imported = await named(context, record);
  const { settled, videos, paid, waitsFor } = await progressOf(ledger, imported, await readPauses(ledger));
  const inState = (state: State) => [videos, ...Object.values(paid)].reduce((sum, of) => sum + (of[state] ?? 0), 0);
  const [complete, all] = [videos.complete ?? 0, Object.values(videos).reduce((sum, count) => sum + count, 0)];
  const isLive = imported.status === "live";
  const isOpen = isLive && (!settled || waitsFor.length > 0);
  const rest = !isLive
    ? imported.status
    : waitsFor.length > 0
      ? `waits for ${waitsFor.join(" and ")}`
      : settled &&
        inState("held") + inState("review") + inState("needs_attention") > 0 &&
        "the rest waits for a person";
  const hindering = hinderingIn(record.summary?.findings ?? {});
  const stop = record.summary?.firstFindings.find(({ action }) => action === "stop_import");
  const failure = record.rejected
    ? `A finding stopped its file. ${stop?.reason ?? ""}`
    : (record.problem ?? (isLive && inState("dead") > 0 ? `${counted(inState("dead"), "job")} failed.` : undefined));
  return {
    isOpen,
    progress: all > 0 ? Math.floor((100 * complete) / all) : Number(!isOpen) * 100,
    summary: [
      `${complete} of ${counted(all, "video")}`,
      hindering > 0 && `more left out for ${counted(hindering, "finding")}`,
      rest,
    ]
      .filter(Boolean)
      .join(", "),
    failure,
  };
}
