import type { Import } from "../lifecycle/import.ts";
import type { Storage } from "../storage/storage.ts";
import { hasImportFile, readImportFile, type Snapshot } from "./import-files.ts";

/**
 * An earlier import's snapshots in the order they were made, without the files that storage has lost: such a loss must
 * not stop the next import. A product that was accepted or retried comes again.
 */
export async function* survivingSnapshots(
  storage: Storage,
  { id, chunks }: Pick<Import, "id" | "chunks">,
): AsyncGenerator<Snapshot[]> {
  for (let chunk = 0; chunk < chunks; chunk++)
    if (await hasImportFile(storage, id, `snapshots/${chunk}`))
      yield (await readImportFile(storage, id, `snapshots/${chunk}`)).snapshots;
}
