import { fullDiskAt } from "../../src/storage/disk-space.ts";
import type { Config } from "../config.ts";
import { createLog } from "../log.ts";
import { mayComeOfFullDisk, untilNextCheck, watchDisk } from "./full-disk.ts";

/**
 * Runs `worker` or `serve`, and logs when the data folder's disk fills and when it has room. Running workers go on by
 * themselves. A start that the full disk stops is made again once there is room.
 */
export async function outlastFullDisk(config: Config, stopping: AbortSignal, start: () => Promise<void>) {
  const log = createLog(config.logLevel ?? "info");
  const ended = new AbortController();
  void watchDisk(config.dataDir, ended.signal, (full) =>
    full ? log.error({ reason: full.message }, "disk_full") : log.info("disk_has_room"),
  );
  try {
    for (;;) {
      // Asked before the start too, since there may be room again by the time its failure arrives.
      const wasFull = await fullDiskAt(config.dataDir);
      if (stopping.aborted) return;
      try {
        return await start();
      } catch (error) {
        if (!mayComeOfFullDisk(config, error) || !(wasFull || (await fullDiskAt(config.dataDir)))) throw error;
      }
      do await untilNextCheck(stopping);
      while (!stopping.aborted && (await fullDiskAt(config.dataDir)));
    }
  } finally {
    ended.abort();
  }
}
