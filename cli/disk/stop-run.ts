import { randomBytes } from "node:crypto";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Context } from "../../src/runtime/context.ts";
import { type DiskFull, roomAt } from "../../src/storage/disk-space.ts";
import { untilNextCheck, watchDisk } from "./full-disk.ts";

const RESERVE_BYTES = 2_000_000;
/** The built-in Redis is back sooner than this, if the reserve has given it room. */
const REDIS_SILENCE_MS = 5000;

/**
 * Does `work`, and aborts `stop` with a `DiskFull` when the data folder's disk fills. A reserve file is then deleted,
 * so that the answers to the submits under way can still be recorded.
 * If Redis stays down even so, this rejects without waiting for `work`, whose workers would wait for ever.
 */
export async function stopWhenDiskFills(
  context: Context,
  dataDir: string,
  stop: AbortController,
  work: () => Promise<void>,
): Promise<void> {
  const reserve = await keepReserve(dataDir);
  const ended = new AbortController();

  async function windDown(full: DiskFull): Promise<never> {
    stop.abort(full);
    await rm(reserve, { force: true }).catch(() => {});
    while (!ended.signal.aborted && (await redisAnswers(context))) await untilNextCheck(ended.signal);
    throw full;
  }

  const filled = new Promise<DiskFull>((fill) => watchDisk(dataDir, ended.signal, (full) => full && fill(full)));
  await Promise.race([work(), filled.then(windDown)]).finally(() => ended.abort());
}

/** The file stays for the next run. Its bytes are random, since some file systems compress. */
async function keepReserve(dataDir: string): Promise<string> {
  const reserve = join(dataDir, "reserve");
  try {
    await mkdir(dataDir, { recursive: true });
    const bytes = Math.min(RESERVE_BYTES, Math.ceil((await roomAt(dataDir)).needed / 4));
    await writeFile(reserve, randomBytes(bytes), { flag: "wx" });
  } catch {
    // It is there already, or the folder has a fault that the work will report.
  }
  return reserve;
}

function redisAnswers({ ledger }: Context): Promise<boolean> {
  return Promise.race([ledger.redis.ping().then(Boolean, () => false), sleep(REDIS_SILENCE_MS, false, { ref: false })]);
}
