import { allBills, dayOf } from "../evidence/ended.ts";
import type { Send } from "../lifecycle/job.ts";
import { sendsOf } from "../lifecycle/sends.ts";
import type { Storage } from "../storage/storage.ts";
import { hasEndedJobs } from "./catalogs.ts";
import { taskField } from "./indexes/bookkeeping.ts";
import { keys } from "./keys.ts";
import type { Ledger } from "./ledger.ts";

const LINK_LIFETIME_MS = 10 * 60_000;
const DAY_MS = 86_400_000;

interface Stores {
  ledger: Ledger;
  storage: Storage;
}

/** One task belongs to one send. Returns the job of the other send that has it, if one does. */
export async function taskHolder({ ledger, storage }: Stores, id: string, send: Send, task: string) {
  const holder = await ledger.redis.hget(ledger.key(keys.tasks), taskField(send.provider, task));
  if (holder) return holder === `${id}/${send.number}` ? undefined : holder.split("/")[0];
  // A task is no older than its send, give or take the provider's clock.
  const bills = (await hasEndedJobs(ledger)) ? await allBills(storage, dayOf(send.at - DAY_MS)) : [];
  const hasIt = (other: Send) => other.provider === send.provider && other.task === task;
  return bills.find((bill) => bill.id !== id && sendsOf(bill).some(hasIt))?.id;
}

/** Takes the task for the send, unless another has it. Returns that one's job. */
export async function claimTask(stores: Stores, id: string, send: Send, task: string): Promise<string | undefined> {
  const { ledger } = stores;
  const holder = await taskHolder(stores, id, send, task);
  if (holder) return holder;
  await ledger.redis.hsetnx(ledger.key(keys.tasks), taskField(send.provider, task), `${id}/${send.number}`);
  return taskHolder(stores, id, send, task);
}

/** Gives up a claim that no commit came to use. */
export async function releaseTask(ledger: Ledger, send: Send, task: string): Promise<void> {
  await ledger.redis.hdel(ledger.key(keys.tasks), taskField(send.provider, task));
}

/** An output's link may be signed, so it passes from poll to download outside the ledger, and not for long. */
export async function leaveLink(ledger: Ledger, id: string, send: Send, link: string): Promise<void> {
  await ledger.redis.set(ledger.key(keys.link(id, send.number)), link, "PX", LINK_LIFETIME_MS);
}

/** It is there once, so a download that is tried again asks the provider for a fresh one. */
export async function takeLink(ledger: Ledger, id: string, send: Send): Promise<string | undefined> {
  return (await ledger.redis.getdel(ledger.key(keys.link(id, send.number)))) ?? undefined;
}
