import { chargesByPrompt, swappedClips } from "../support/promise.ts";
import { openSite } from "../support/site.ts";
import { sentinel } from "../support/topologies.ts";
import { until } from "../support/until.ts";

const VIDEOS = 200;

/** Cuts the replica off, lets the master record more paid submits, and kills it: the sentinel promotes a stale copy. */
export async function loseWritesInFailover() {
  const closers = [];
  const { env, master, replica } = await sentinel((close) => closers.push(close));
  const waits = { REELQUEUE_LEASE_MS: "3000", REELQUEUE_RECONCILE_MS: "60000", REELQUEUE_MAX_IN_FLIGHT: "10" };
  const site = await openSite({ sim: { latencyMs: 200 }, env: { ...env, ...waits } });
  try {
    await Promise.all([site.worker(), site.worker()]);
    const { id } = await site.submit(VIDEOS);
    await until(() => site.sim.charges >= 40);
    await replica.client.config("SET", "masterauth", "wrong");
    await replica.client.call("CLIENT", "KILL", "TYPE", "master");
    const cutAt = site.sim.charges;
    await until(() => site.sim.charges >= cutAt + 40);
    const entriesOf = ({ client }) => client.xlen(site.context.ledger.key("ledger"));
    const lostEntries = (await entriesOf(master)) - (await entriesOf(replica));
    await master.kill();

    const { counts } = await until(
      () => site.service.getImport(id),
      ({ settled }) => settled,
      300_000,
    );
    return {
      "ledger entries lost": lostEntries,
      charges: site.sim.charges,
      "double charges": site.sim.charges - chargesByPrompt(site).size,
      "lost videos": VIDEOS - (counts.complete ?? 0),
      "swapped videos": (await swappedClips(site)).length,
      "audit mismatches": (await site.service.audit()).mismatch_count,
    };
  } finally {
    await site.close();
    for (const close of closers.reverse()) await close();
  }
}
