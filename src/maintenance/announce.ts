import { setTimeout as sleep } from "node:timers/promises";
import type { Notification } from "../../queues/payloads.ts";
import { hashJson } from "../base/hash.ts";
import { toUsd } from "../base/money.ts";
import type { Pause } from "../evidence/installation-files.ts";
import { heldRemovalsOf, named } from "../imports/named.ts";
import { progressOf } from "../imports/progress.ts";
import { allCatalogs, findSource } from "../ledger/catalogs.ts";
import { importsOfCatalog } from "../ledger/imports.ts";
import { sizeOf } from "../ledger/indexes/reading.ts";
import {
  forgetMessages,
  hasUnannouncedJobs,
  lastMessages,
  markJobsAnnounced,
  noteMessage,
  unannouncedJobs,
} from "../ledger/installation/announcements.ts";
import { readPauses } from "../ledger/installation/pauses.ts";
import { tryLock } from "../ledger/installation/presence.ts";
import { keys } from "../ledger/keys.ts";
import type { CatalogRecord } from "../lifecycle/catalogs/catalog.ts";
import type { Import } from "../lifecycle/catalogs/import.ts";
import { isFailing } from "../lifecycle/catalogs/source.ts";
import type { Context } from "../runtime/context.ts";

/** After a message about stopped jobs, the next waits this many leases: five minutes, by default. */
const QUIET_LEASES = 10;
const EXAMPLES = 20;
/** How many of a catalog's newest imports may make news. */
const IMPORTS_WATCHED = 50;
/** With the default waits, the last try comes about eight hours after the first. */
const DELIVERY_TRIES = 11;
const DELIVERY_CHECK_MS = 50;

/** Turns what has happened into a few webhooks. A worker with no webhook leaves it all to one that has. */
export async function announce(context: Context, isLeaving = false): Promise<void> {
  if (!context.settings.webhook) return;
  await announceJobs(context, "dead", isLeaving);
  await announceJobs(context, "needs_attention", isLeaving);
  await announceNews(context);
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
  const examples = [...(await ledger.readEach(ids.slice(0, EXAMPLES))).values()].map(({ record }) => record);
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

/** A message, about a subject that has one at a time. */
interface News {
  subject: string;
  type: string;
  data: Notification["data"];
  /** What makes it news, where that is less than its data. */
  identity?: unknown;
}

/** Compares how things stand with what was last said of them, so there is no event to lose. */
async function announceNews(context: Context): Promise<void> {
  const { ledger } = context;
  const [announced, pauses] = [await lastMessages(ledger), await readPauses(ledger)];
  const news = Object.entries(pauses).map(([provider, pause]) => newsOfPause(provider, pause));
  const subjects = new Set<string>();
  for (const catalog of await allCatalogs(ledger)) {
    news.push(...(await newsOfSource(context, catalog)));
    let recent = 0;
    for await (const { record } of importsOfCatalog(ledger, catalog.catalog, catalog.liveFrom)) {
      if (recent++ === IMPORTS_WATCHED) break;
      subjects.add(record.id);
      news.push(...(await newsOfImport(context, record, pauses)));
    }
  }
  for (const { subject, type, data, identity = data } of news) {
    subjects.add(subject);
    const id = messageId(identity);
    if (announced[subject] === id) continue;
    await notify(context, id, type, data);
    await noteMessage(ledger, subject, id);
  }
  await forgetMessages(
    ledger,
    Object.keys(announced).filter((subject) => !subjects.has(subject)),
  );
}

function newsOfPause(provider: string, { cause, message, since }: Pause): News {
  const data = { provider, cause, reason: message };
  return { subject: provider, type: "provider.paused", data, identity: [provider, since] };
}

async function newsOfSource({ ledger }: Context, { catalog }: CatalogRecord): Promise<News[]> {
  const source = (await findSource(ledger, catalog))?.record;
  if (!source || !isFailing(source)) return [];
  const data = { catalog, source: source.address, failures: source.failures, reason: source.problem };
  return [{ subject: source.id, type: "source.failing", data, identity: [source.id, source.failingSince] }];
}

async function newsOfImport(context: Context, record: Import, pauses: Record<string, Pause>): Promise<News[]> {
  const { id, catalog } = record;
  const imported = await named(context, record);
  if (record.rejected) return [{ subject: id, type: "import.rejected", data: { id, catalog } }];
  if (imported.status !== "live") return [];
  const { settled, videos, paid, spent, abovePlan } = await progressOf(context.ledger, imported, pauses);
  const news = abovePlan.map(({ provider, count, planned, reported }): News => {
    const data = { id, catalog, provider, planned: toUsd(planned / count), reported: toUsd(reported / count) };
    return { subject: `${id} ${provider}`, type: "price.above_plan", data, identity: { id, catalog, provider } };
  });
  const outcome = { id, catalog, counts: videos, clips: paid.clip ?? {}, cost: { spent: toUsd(spent) } };
  const forPerson = { paid, held_removals: heldRemovalsOf(imported), finding_counts: record.summary?.findings ?? {} };
  if (settled)
    news.push({ subject: id, type: "import.settled", data: { ...outcome, ...forPerson }, identity: outcome });
  return news;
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
