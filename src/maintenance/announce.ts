import { setTimeout as sleep } from "node:timers/promises";
import type { Notification } from "../../queues/payloads.ts";
import { hashJson } from "../base/hash.ts";
import { toUsd } from "../base/money.ts";
import { progressOf } from "../imports/progress.ts";
import {
  forgetMessages,
  hasUnannouncedJobs,
  lastMessages,
  markJobsAnnounced,
  noteMessage,
  unannouncedJobs,
} from "../ledger/announcements.ts";
import { liveImports } from "../ledger/imports.ts";
import { sizeOf } from "../ledger/indexes.ts";
import { keys } from "../ledger/keys.ts";
import { readPauses } from "../ledger/pauses.ts";
import { tryLock } from "../ledger/presence.ts";
import type { Context } from "../runtime/context.ts";

/** After a message about stopped jobs, the next waits this many leases: five minutes, by default. */
const QUIET_LEASES = 10;
const EXAMPLES = 20;
/** With the default waits, the last try comes about eight hours after the first. */
const DELIVERY_TRIES = 11;
const DELIVERY_CHECK_MS = 50;

/** Turns what has happened into a few webhooks. A worker with no webhook leaves it all to one that has. */
export async function announce(context: Context, isLeaving = false): Promise<void> {
  if (!context.settings.webhook) return;
  await announceJobs(context, "dead", isLeaving);
  await announceJobs(context, "needs_attention", isLeaving);
  await announcePausesAndImports(context);
}

/** For a process that is about to leave: gives what is still to be announced one try at delivery. */
export async function announceBeforeLeaving(context: Context): Promise<void> {
  const { ledger, queues, settings, stopping } = context;
  if (!settings.webhook) return;
  await announce(context, true);
  const giveUpAt = ledger.now() + settings.leaseMs;
  while (ledger.now() < giveUpAt && (await queues.get("notify").getJobCountByTypes("waiting", "active")) > 0)
    await sleep(DELIVERY_CHECK_MS, undefined, { signal: stopping });
}

/** One message for all the jobs that have come to this state since the last. */
async function announceJobs(context: Context, state: "dead" | "needs_attention", atOnce: boolean): Promise<void> {
  const { ledger, settings } = context;
  if (!(await hasUnannouncedJobs(ledger, state))) return;
  if (!atOnce && !(await tryLock(ledger, `announce-${state}`, settings.leaseMs * QUIET_LEASES))) return;
  const ids = await unannouncedJobs(ledger, state);
  if (ids.length === 0) return;
  const examples = [...(await ledger.readMany(ids.slice(0, EXAMPLES))).values()].map(({ record }) => record);
  const jobs = examples.map(({ id, kind, catalog, product, fault }) => ({
    id,
    kind,
    catalog,
    product_id: product,
    error: fault?.class,
    reason: fault?.message,
  }));
  const total = await sizeOf(ledger, keys.state(state));
  const id = messageId([state, ids, examples.map(({ since }) => since)]);
  await notify(context, id, `job.${state}`, { count: ids.length, total, jobs });
  await markJobsAnnounced(ledger, state, ids);
}

/** Compares how things stand with what was last said of them, so there is no event to lose. */
async function announcePausesAndImports(context: Context): Promise<void> {
  const { ledger } = context;
  const announced = await lastMessages(ledger);
  const [pauses, imports] = await Promise.all([readPauses(ledger), liveImports(ledger)]);
  const tell = async (subject: string, id: string, type: string, data: Notification["data"]) => {
    if (announced[subject] === id) return;
    await notify(context, id, type, data);
    await noteMessage(ledger, subject, id);
  };

  for (const [provider, { cause, message, since }] of Object.entries(pauses))
    await tell(provider, messageId([provider, since]), "provider.paused", { provider, cause, reason: message });
  for (const record of imports.values()) {
    const { settled, videos, clips, spent, abovePlan } = await progressOf(ledger, record, pauses);
    const data = { id: record.id, catalog: record.catalog, counts: videos, clips, cost: { spent: toUsd(spent) } };
    for (const { provider, clips: count, planned, reported } of abovePlan) {
      const prices = { planned: toUsd(planned / count), reported: toUsd(reported / count) };
      const about = { id: record.id, catalog: record.catalog, provider };
      await tell(`${record.id} ${provider}`, messageId(about), "price.above_plan", { ...about, ...prices });
    }
    if (settled) await tell(record.id, messageId(data), "import.settled", data);
  }
  const past = Object.keys(announced).filter(
    (subject) => !pauses[subject] && !imports.has(subject.split(" ")[0] as string),
  );
  await forgetMessages(ledger, past);
}

/** From what the message is about, so that announcing it again after a crash does not deliver it as news. */
function messageId(identity: unknown): string {
  return `msg-${hashJson(identity).slice(0, 32)}`;
}

async function notify({ queues, ledger, settings }: Context, id: string, type: string, data: Notification["data"]) {
  const notification: Notification = { type, timestamp: new Date(ledger.now()).toISOString(), data };
  await queues.get("notify").add(type, notification, {
    jobId: id,
    attempts: DELIVERY_TRIES,
    backoff: { type: "exponential", delay: settings.retryMs * 15, jitter: 0.25 },
  });
}
