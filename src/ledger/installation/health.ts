import { Refusal } from "../../base/errors.ts";
import { hasCheckpoint, hasOlderVersions, readCheckpoint, writeCheckpoint } from "../../evidence/ledger-files.ts";
import type { Storage } from "../../storage/storage.ts";
import { timeOf } from "../history/entries.ts";
import { lastEntryId } from "../indexes/reading.ts";
import { keys } from "../keys.ts";
import type { Ledger } from "../ledger.ts";
import { restartLostNothing, runIdOf } from "../redis/server.ts";

export interface LedgerHealth {
  /** 0 when Redis has none. */
  epoch: number;
  /** The least epoch that storage has not seen. */
  nextEpoch: number;
  /** `lost`: Redis lacks writes. `storage_behind`: storage does. */
  status: "ready" | "rebuilding" | "lost" | "storage_behind";
  /** Where the stream ends. Defined when it has moved since the checkpoint. */
  movedTo?: string;
  /** The checkpoint is an older reelqueue's, so it does not yet keep that one out. */
  isOlderVersion?: boolean;
}

export async function healthOf(ledger: Ledger, storage: Storage, storeId: string): Promise<LedgerHealth> {
  // In this order: Redis can then only be ahead of the checkpoint, unless it has lost something.
  const checkpoint = await readCheckpoint(storage);
  const seen = ledger.seen;
  const stream = ledger.key(keys.stream);
  const last = await lastEntryId(ledger);
  const witnesses = await Promise.all(
    [checkpoint, seen].map(async (witness) => ({
      epoch: witness?.epoch,
      entry: witness?.entry,
      isThere: !witness?.entry || (await ledger.redis.xrange(stream, witness.entry, witness.entry)).length > 0,
    })),
  );
  const server = await runIdOf(ledger);
  const [epochText, status, store, trimmedBefore, lastServer, hasSlots] = await ledger.redis.hmget(
    ledger.key(keys.meta),
    "epoch",
    "status",
    "store",
    "trimmedBefore",
    "server",
    "hasSlots",
  );
  if (store && store !== storeId && last) {
    throw new Refusal(
      `This Redis holds the ledger of another storage than ${storage.uri("ledger")}. Point REELQUEUE_DATA_DIR or S3_BUCKET at the storage it was used with, or set another REELQUEUE_PREFIX.`,
    );
  }
  const epoch = Number(epochText ?? 0);
  const nextEpoch = Math.max(checkpoint?.epoch ?? 0, seen?.epoch ?? 0) + 1;
  if (status === "rebuilding") return { epoch, nextEpoch, status };
  const wentBack = witnesses.some((witness) => {
    if (witness.epoch !== epoch) return (witness.epoch ?? 0) > epoch;
    return !witness.isThere && timeOf(witness.entry ?? "") > Number(trimmedBefore ?? 0);
  });
  // A ledger from before there were slots is given them by a rebuild.
  if (status !== "ready" || store !== storeId || wentBack || !hasSlots) return { epoch, nextEpoch, status: "lost" };
  if (await storageIsBehind(ledger, storage)) return { epoch, nextEpoch, status: "storage_behind" };
  if (server !== lastServer) {
    // What was written since the checkpoint has no witness, if its writer died with Redis.
    if (!(await restartLostNothing(ledger, server))) return { epoch, nextEpoch, status: "lost" };
    await ledger.redis.hset(ledger.key(keys.meta), "server", server);
  }
  const isCovered = checkpoint?.epoch === epoch && checkpoint.entry === last;
  const isOlderVersion = !checkpoint || hasOlderVersions(checkpoint);
  return { epoch, nextEpoch, status, movedTo: isCovered && !isOlderVersion ? undefined : last, isOlderVersion };
}

/** Notes in storage how far Redis has come, and then in Redis that storage has the note. */
export async function recordCheckpoint(ledger: Ledger, storage: Storage, epoch: number, entry: string | undefined) {
  await ledger.redis.hset(ledger.key(keys.meta), "checkpoint", await writeCheckpoint(storage, epoch, entry));
}

/** Whether storage lacks a checkpoint that it once had, as after it is restored from a backup. */
export async function storageIsBehind(ledger: Ledger, storage: Storage): Promise<boolean> {
  const name = await ledger.redis.hget(ledger.key(keys.meta), "checkpoint");
  return name !== null && !(await hasCheckpoint(storage, name));
}

export const NEEDS_REPAIR =
  "Storage has gone back to an older copy. Once it is fully restored, run `reelqueue audit --repair`, then `reelqueue resume` each paused provider.";

/** True from when storage is found behind until `audit --repair` has run. */
export async function needsRepair(ledger: Ledger): Promise<boolean> {
  return (await ledger.redis.hget(ledger.key(keys.meta), "needsRepair")) === "1";
}

export async function setNeedsRepair(ledger: Ledger, needs: boolean): Promise<void> {
  await ledger.redis.hset(ledger.key(keys.meta), "needsRepair", Number(needs));
}

/** The epoch, unless the ledger is lost or being rebuilt. It takes Redis's word for that, and asks nothing of storage. */
export async function readyEpoch(ledger: Ledger): Promise<number | undefined> {
  const [epoch, status] = await ledger.redis.hmget(ledger.key(keys.meta), "epoch", "status");
  return status === "ready" ? Number(epoch) : undefined;
}

/** Returns the new epoch, or undefined when another process is rebuilding or just has. */
export async function startRebuild(ledger: Ledger, health: LedgerHealth, storeId: string, claimMs: number) {
  // Read before the rebuild starts. An id read later could be that of a server that has lost the rebuild's writes.
  const server = await runIdOf(ledger);
  const epoch = await ledger.run<number>("epoch", "start", health.epoch, claimMs, storeId, health.nextEpoch, server);
  // If the script ran on another server, the first must not be trusted should it take over again.
  if (epoch && (await runIdOf(ledger)) !== server) await ledger.redis.hdel(ledger.key(keys.meta), "server");
  return epoch || undefined;
}

export async function continueRebuild(ledger: Ledger, move: "keep" | "finish", epoch: number, claimMs: number) {
  return (await ledger.run<number>("epoch", move, epoch, claimMs)) !== 0;
}

export async function noteRebuild(ledger: Ledger): Promise<void> {
  await ledger.redis.hset(ledger.key(keys.meta), "rebuiltAt", Math.round(ledger.now()));
}

/** When the ledger was last rebuilt after a loss. */
export async function lastRebuildOf(ledger: Ledger): Promise<number | undefined> {
  return Number(await ledger.redis.hget(ledger.key(keys.meta), "rebuiltAt")) || undefined;
}
