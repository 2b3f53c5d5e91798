import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import type { Notification } from "../../../queues/payloads.ts";
import { hashJson } from "../../base/hash.ts";
import { toUsd } from "../../base/money.ts";
import { liveImports } from "../../ledger/imports.ts";
import { keys } from "../../ledger/keys.ts";
import { readPauses } from "../../ledger/pauses.ts";
import { takeTurn } from "../../ledger/presence.ts";
import type { Context } from "../context.ts";
import { progressOf } from "../import/progress.ts";

const EVENTS_AT_ONCE = 10_000;
const EXAMPLES = 20;
/** With the default waits, the last try comes about eight hours after the first. */
const DELIVERY_TRIES = 11;
const DELIVERY_CHECK_MS = 50;

const outboxEvent = z.object({ type: z.string(), subject: z.string() });

/** Turns what has happened since the last turn into a few webhooks: one for each kind of trouble, however many jobs it hit. */
export async function announce(context: Context): Promise<void> {
  const { ledger, settings } = context;
  if (!(await takeTurn(ledger, "announce", settings.leaseMs / 4))) return;
  const outbox = ledger.key(keys.outbox);
  // A worker with no webhook leaves the events to one that has, and only keeps the list from growing.
  if (!settings.webhook) return void (await ledger.redis.ltrim(outbox, -EVENTS_AT_ONCE, -1));
  const events = (await ledger.redis.lrange(outbox, 0, EVENTS_AT_ONCE - 1)).map((text) =>
    outboxEvent.parse(JSON.parse(text)),
  );
  const subjectsOf = (type: string) => [
    ...new Set(events.filter((event) => event.type === type).map(({ subject }) => subject)),
  ];
  const pauses = await readPauses(ledger);

  for (const state of ["dead", "needs_attention"] as const) {
    const stored = await ledger.readMany(subjectsOf(`job.${state}`));
    const jobs = [...stored.values()].map(({ record }) => record).filter((job) => job.state === state);
    if (jobs.length === 0) continue;
    const examples = jobs.slice(0, EXAMPLES).map(({ id, kind, catalog, product, fault }) => ({
      id,
      kind,
      catalog,
      product_id: product,
      error: fault?.class,
      reason: fault?.message,
    }));
    const total = await ledger.redis.zcard(ledger.key(keys.state(state)));
    await notify(
      context,
      `job.${state}`,
      { count: jobs.length, total, jobs: examples },
      jobs.map(({ id, since }) => [id, since]),
    );
  }
  for (const provider of subjectsOf("provider.paused")) {
    const pause = pauses[provider];
    if (pause)
      await notify(context, "provider.paused", { provider, cause: pause.cause, reason: pause.message }, [
        provider,
        pause.since,
      ]);
  }
  await ledger.redis.ltrim(outbox, events.length, -1);

  for (const record of (await liveImports(ledger)).values()) {
    const { settled, videos, clips, spent } = await progressOf(ledger, record, pauses);
    const data = { id: record.id, catalog: record.catalog, counts: videos, clips, cost: { spent: toUsd(spent) } };
    if (!settled || (await ledger.redis.hget(ledger.key(keys.announced), record.id)) === hashJson(data)) continue;
    await notify(context, "import.settled", data, data);
    await ledger.redis.hset(ledger.key(keys.announced), record.id, hashJson(data));
  }
}

/** For a process that is about to leave: gives what is still to be announced one try at delivery. */
export async function announceBeforeLeaving(context: Context): Promise<void> {
  const { ledger, queues, settings, stopping } = context;
  if (!settings.webhook) return;
  await ledger.redis.del(ledger.key(keys.lock("announce")));
  await announce(context);
  const giveUpAt = ledger.now() + settings.leaseMs;
  while (ledger.now() < giveUpAt && (await queues.get("notify").getJobCountByTypes("waiting", "active")) > 0)
    await sleep(DELIVERY_CHECK_MS, undefined, { signal: stopping });
}

/** `identity` makes the message's id, so that announcing it again after a crash does not deliver it as news. */
async function notify(
  { queues, ledger, settings }: Context,
  type: string,
  data: Notification["data"],
  identity: unknown,
): Promise<void> {
  const notification: Notification = { type, timestamp: new Date(ledger.now()).toISOString(), data };
  await queues.get("notify").add(type, notification, {
    jobId: `msg-${hashJson([type, identity]).slice(0, 32)}`,
    attempts: DELIVERY_TRIES,
    backoff: { type: "exponential", delay: settings.retryMs * 15, jitter: 0.25 },
  });
}
