import { setTimeout as sleep } from "node:timers/promises";
import { allEntries } from "../../src/ledger/history/archive.ts";
import { timeOf } from "../../src/ledger/history/entries.ts";
import { openSite, type Site } from "../support/site.ts";

const KILLS = 10;
const UNDER_WAY = ["leased", "submitting", "accepted", "downloading", "review", "retry_wait"];

/** For each job that was under way at a kill: how long until it next got on. Losing its lease is not getting on. */
async function waitsAfter(kills: number[], { context }: Site): Promise<{ ms: number; event: string }[]> {
  const underWaySince = new Map<string, number>();
  const waits = [];
  for await (const { id, record, event, patch } of allEntries(context.ledger, context.storage)) {
    if (event === "lease_expired") continue;
    const kill = kills.find((at) => at >= underWaySince.get(record) && at < timeOf(id));
    if (kill) waits.push({ ms: timeOf(id) - kill, event });
    const isUnderWay = patch.state ? UNDER_WAY.includes(patch.state as string) : underWaySince.has(record);
    if (isUnderWay) underWaySince.set(record, timeOf(id));
    else underWaySince.delete(record);
  }
  return waits;
}

/** Kills one of two busy workers, again and again, far enough apart that each wait is one kill's doing. */
export async function timeResuming(leaseMs: number) {
  const site = await openSite({
    sim: { latencyMs: 100 },
    env: { REELQUEUE_LEASE_MS: `${leaseMs}`, REELQUEUE_POLL_MS: "100" },
  });
  try {
    const workers = await Promise.all([site.worker(), site.worker()]);
    const view = await site.submit(30_000);
    const kills = [];
    while (kills.length < KILLS) {
      await sleep(3 * leaseMs);
      await workers.shift().kill();
      kills.push(Date.now());
      workers.push(await site.worker());
    }
    await sleep(3 * leaseMs);
    await site.settled(await site.service.cancel(view.id));
    const waits = await waitsAfter(kills, site);
    const [longest] = waits.sort((a, b) => b.ms - a.ms);
    return {
      kills: KILLS,
      "jobs under way at one": waits.length,
      "longest wait, in leases": Number((longest.ms / leaseMs).toFixed(2)),
      "which ended with": longest.event,
    };
  } finally {
    await site.close();
  }
}
