import { randomUUID } from "node:crypto";
import { Refusal } from "../base/errors.ts";
import { firstStored, parseStored, toStored } from "../evidence/documents.ts";
import type { Storage } from "../storage/storage.ts";
import { timeOf } from "./history/entries.ts";
import { lastEntryId } from "./indexes.ts";
import { keys } from "./keys.ts";
import type { Ledger } from "./ledger.ts";
import { redisInfo, restartLostNothing } from "./redis/server.ts";

const STORE_KEY = "ledger/store.json";
const CHECKPOINT_KEY = "ledger/checkpoint.json";

/** How far the ledger had come. Kept in storage, so that a Redis that has gone back is noticed even if no process saw it. */
interface Checkpoint {
  epoch: number;
  entry?: string;
}

export interface Standing {
  /** 0 when Redis has none. */
  epoch: number;
  /** The least epoch that storage has not seen. */
  nextEpoch: number;
  status: "ready" | "rebuilding" | "lost";
  /** Where the stream ends. Defined when it has moved since the checkpoint. */
  movedTo?: string;
}

/** Names this storage, so that a ledger is never paired with another one, where its intents would be missing. */
export async function storeIdOf(storage: Storage): Promise<string> {
  return (await firstStored(storage, STORE_KEY, { id: randomUUID() })).id;
}

export async function standingOf(ledger: Ledger, storage: Storage, storeId: string): Promise<Standing> {
  // In this order: Redis can then only be ahead of the checkpoint, unless it has lost something.
  const bytes = await storage.read(CHECKPOINT_KEY);
  const checkpoint = bytes && parseStored<Checkpoint>(bytes);
  const seen = ledger.seen;
  const stream = ledger.key(keys.stream);
  const last = await lastEntryId(ledger);
  const witnesses = await Promise.all(
    [checkpoint, seen].map(async (witness) => ({
      ...witness,
      isThere: !witness?.entry || (await ledger.redis.xrange(stream, witness.entry, witness.entry)).length > 0,
    })),
  );
  const { run_id: server = "" } = await redisInfo(ledger, "server");
  const [epochText, status, store, trimmedBefore, lastServer] = await ledger.redis.hmget(
    ledger.key(keys.meta),
    "epoch",
    "status",
    "store",
    "trimmedBefore",
    "server",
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
  if (status !== "ready" || store !== storeId || wentBack) return { epoch, nextEpoch, status: "lost" };
  if (server !== lastServer) {
    // What was written since the checkpoint has no witness, if its writer died with Redis.
    if (!(await restartLostNothing(ledger))) return { epoch, nextEpoch, status: "lost" };
    await ledger.redis.hset(ledger.key(keys.meta), "server", server);
  }
  const isCovered = checkpoint?.epoch === epoch && checkpoint.entry === last;
  return { epoch, nextEpoch, status, movedTo: isCovered ? undefined : last };
}

/** The epoch, unless the ledger is lost or being rebuilt. It takes Redis's word for that, and asks nothing of storage. */
export async function readyEpoch(ledger: Ledger): Promise<number | undefined> {
  const [epoch, status] = await ledger.redis.hmget(ledger.key(keys.meta), "epoch", "status");
  return status === "ready" ? Number(epoch) : undefined;
}

export function writeCheckpoint(storage: Storage, checkpoint: Checkpoint): Promise<void> {
  return storage.put(CHECKPOINT_KEY, toStored(checkpoint));
}

/** Returns the new epoch, or undefined when another process is rebuilding or just has. */
export async function startRebuild(ledger: Ledger, standing: Standing, storeId: string, claimMs: number) {
  return (
    (await ledger.run<number>("epoch", "start", standing.epoch, claimMs, storeId, standing.nextEpoch)) || undefined
  );
}

export async function continueRebuild(ledger: Ledger, move: "keep" | "finish", epoch: number, claimMs: number) {
  return (await ledger.run<number>("epoch", move, epoch, claimMs)) !== 0;
}
