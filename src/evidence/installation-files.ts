import { randomBytes, randomUUID } from "node:crypto";
import { sha256 } from "../base/hash.ts";
import type { Storage } from "../storage/storage.ts";
import { firstDocument, readDocument, toDocument } from "./documents.ts";

/* What storage keeps that belongs to no catalog or job. */

export interface Pause {
  /** `restore`: storage was found to have gone back to a backup. */
  cause: "person" | "restore" | "auth" | "balance" | "storage";
  message: string;
  since: number;
  by?: string;
  /** For `balance`: the price of the send that was refused. */
  needs?: number;
}

/** Names this storage, so that a ledger is never paired with another one, where its intents would be missing. */
export async function storeIdOf(storage: Storage): Promise<string> {
  return (await firstDocument(storage, "store", "ledger/store.json", { id: randomUUID() })).id;
}

/** Signs public links. It is in storage so that they outlast tokens and Redis. */
export async function linkSecretOf(storage: Storage): Promise<string> {
  const secret = randomBytes(32).toString("base64url");
  return (await firstDocument(storage, "linkSecret", "links/secret.json", { secret })).secret;
}

/** The import that an idempotency key was first used for: this one, unless another came first. */
export function firstUseOf(storage: Storage, idempotencyKey: string, use: { id: string; fingerprint: string }) {
  return firstDocument(storage, "idempotency", `idempotency/${sha256(idempotencyKey)}.json`, use);
}

/** A pause that only a person lifts is kept here too, so that losing Redis does not start the spending again. */
export function storePause(storage: Storage, provider: string, pause: Pause | undefined): Promise<void> {
  return storage.put(`pauses/${provider}.json`, toDocument("pause", { pause }));
}

export async function readStoredPause(storage: Storage, provider: string): Promise<Pause | undefined> {
  return (await readDocument<{ pause?: Pause }>(storage, "pause", `pauses/${provider}.json`))?.pause;
}

export function storeQueuePause(storage: Storage, queue: string, pause: Pause | undefined): Promise<void> {
  return storePause(storage, `queues/${queue}`, pause);
}

export function readStoredQueuePause(storage: Storage, queue: string): Promise<Pause | undefined> {
  return readStoredPause(storage, `queues/${queue}`);
}

const ENDED_SESSIONS = "sessions/ended";

/** `session` is `UNTIL-HASH`. The name says all, so the file is empty. */
export function storeEndedSession(storage: Storage, session: string): Promise<void> {
  return storage.put(`${ENDED_SESSIONS}/${session}`, Buffer.alloc(0));
}

/** Those that have not run out by `now`. The others are deleted. */
export async function readEndedSessions(storage: Storage, now: number): Promise<string[]> {
  const sessions: string[] = [];
  for await (const key of storage.list(ENDED_SESSIONS)) {
    const session = key.slice(ENDED_SESSIONS.length + 1);
    if (Number.parseInt(session, 10) > now) sessions.push(session);
    else await storage.remove(key);
  }
  return sessions;
}

export function writeProbe(storage: Storage, at: number): Promise<void> {
  return storage.put("probes/write.json", toDocument("probe", { at }));
}
