import { hasImportFile } from "../evidence/import-files.ts";
import { liveImports, uncheckedChunks } from "../ledger/imports.ts";
import type { Import } from "../lifecycle/import.ts";
import type { Context } from "../runtime/context.ts";

export interface OtherImports {
  /** An earlier one is still taking its snapshots. */
  goFirst: boolean;
  /** Changes whenever one of them has taken more. */
  progress: string;
}

/** How far the catalog's other live imports have come with validation. */
export async function otherImportsOf({ ledger, storage }: Context, own: Import): Promise<OtherImports> {
  let goFirst = false;
  const progress: string[] = [];
  for (const other of (await liveImports(ledger)).values()) {
    if (other.catalog !== own.catalog || other.id === own.id) continue;
    const unchecked = other.phase === "validating" ? await uncheckedChunks(ledger, other) : [];
    if (unchecked.length < other.chunks) progress.push(`${other.id}:${other.chunks - unchecked.length}`);
    const [next] = unchecked;
    if (next === undefined || other.problem || other.sequence > own.sequence) continue;
    // An import that has stopped, or whose files are lost, will never finish, so it is not waited for.
    goFirst ||=
      (await hasImportFile(storage, other.id, "setup")) && (await hasImportFile(storage, other.id, `chunks/${next}`));
  }
  return { goFirst, progress: progress.sort().join(" ") };
}
