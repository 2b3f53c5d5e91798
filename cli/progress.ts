import { SingleBar } from "cli-progress";
import { formatUsd } from "../src/base/money.ts";
import { waitForImport } from "../src/client/wait.ts";
import { KINDS, type Kind } from "../src/lifecycle/kinds.ts";
import type { Service } from "../src/operations/service.ts";
import type { ImportView } from "../src/operations/views.ts";
import { DiskFull } from "../src/storage/disk-space.ts";
import { say } from "./output.ts";
import { describeCounts } from "./text/imports.ts";

const LOGGED_EVERY_MS = 10_000;

/** Shows an import's progress until it has settled, or `signal` aborts. An abort for a full disk rejects. */
export async function waitWithProgress(
  service: Service,
  filed: ImportView,
  signal?: AbortSignal,
  onProblems?: (problems: string[]) => void,
): Promise<ImportView> {
  const bar = new SingleBar({
    format: "{bar} {value}/{total} videos  {detail}",
    barCompleteChar: "█",
    barIncompleteChar: "░",
    barsize: 24,
    emptyOnZero: true,
    stream: process.stderr,
    noTTYOutput: true,
    notTTYSchedule: LOGGED_EVERY_MS,
    clearOnComplete: true,
    gracefulExit: false,
    // Turning wrapping off would outlast a killed process.
    linewrap: true,
  });
  const told = new Set<string>();
  const onProgress = ({ phase, counts, paid, diff, cost, problems }: ImportView) => {
    const open = Object.entries(paid).flatMap(([kind, { complete, ...rest }]) =>
      Object.keys(rest).length > 0 ? `${KINDS[kind as Kind].noun}s: ${describeCounts(rest)}` : [],
    );
    const detail = [phase !== "done" && phase, ...open, cost.spent > 0 && `${formatUsd(cost.spent)} spent`];
    const inFile = diff.new + diff.changed + diff.unchanged;
    const inLedger = Object.values(counts).reduce((sum, jobs) => sum + jobs, 0);
    // Products whose removal is held are in the counts, and not in the file.
    bar.setTotal(Math.max(inFile, inLedger));
    bar.update(counts.complete ?? 0, { detail: detail.filter(Boolean).join(" · ") });
    onProblems?.(problems);
    for (const problem of problems) {
      if (!told.has(problem)) say(`\n${problem}`);
      told.add(problem);
    }
  };
  bar.start(0, 0, { detail: filed.phase === "done" ? "" : filed.phase });
  try {
    return await waitForImport(service, filed.id as string, { signal, onProgress });
  } catch (error) {
    if (signal?.reason instanceof DiskFull) throw signal.reason;
    if (signal?.aborted) return service.getImport(filed.id as string);
    throw error;
  } finally {
    bar.stop();
  }
}
