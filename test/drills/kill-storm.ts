import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "../support/command.ts";
import { chargesByPrompt, swappedClips } from "../support/promise.ts";
import { openSite, type Site } from "../support/site.ts";
import { until } from "../support/until.ts";
import { bareQueue } from "./bare.ts";
import { randomOf } from "./random.ts";

export interface Storm {
  videos: number;
  kills: number;
  workers: number;
  seed: number;
  leaseMs: number;
  /** For the site, such as an S3 server's. */
  env?: Record<string, string>;
}

const LOST_REPLIES = 0.1;
/** The last kill comes with this share of the work done, so that every kill meets a busy worker. */
const STORMY_SHARE = 0.9;
export const NO_LIMIT = 86_400_000;

export async function openStormSite({ seed, leaseMs, env }: Storm, sim = {}) {
  const waits = {
    REELQUEUE_LEASE_MS: `${leaseMs}`,
    REELQUEUE_RECONCILE_MS: `${3 * leaseMs}`,
    REELQUEUE_POLL_MS: "200",
    REELQUEUE_RETRY_MS: "200",
  };
  const site = await openSite({
    sim: { latencyMs: 300, ...sim },
    redis: { args: ["--appendfsync", "always"] },
    env: { ...waits, REELQUEUE_MAX_IN_FLIGHT: "200", ...env },
  });
  const loses = randomOf(seed, "replies");
  // Nobody can find a chat's reply again, so only the kills lose those.
  const when = ({ path }) => !path.includes("chat") && loses() < LOST_REPLIES;
  return { ...site, keepReplies: site.sim.fail("submit", "drop_reply", { times: Infinity, when }) };
}

function clipWork({ sim }: Site, { videos }: Storm) {
  return { whole: 2 * videos, done: () => sim.tasks.reduce((sum, { downloads }) => sum + (downloads > 0 ? 2 : 1), 0) };
}

/** Keeps workers running, and SIGKILLs one whenever the provider has seen a random stretch of the work. */
export async function rage(
  site: Site,
  storm: Storm,
  spawn: (options: object) => Command,
  isOver: () => Promise<boolean>,
  { work = clipWork(site, storm), afterKill = (_kills: number): unknown => undefined } = {},
) {
  const random = randomOf(storm.seed, "kills");
  let kills = 0;
  // On S3 they share nothing else.
  const start = (place: number) =>
    spawn(site.env.S3_ENDPOINT ? { env: { REELQUEUE_DATA_DIR: join(site.dir, `worker-${place}`) } } : {});
  const workers = Array.from({ length: storm.workers }, (_, place) => start(place));
  const progress = work.done;
  const working = () => workers.filter(({ output }) => output.stderr.includes("workers_started"));

  for (let left = storm.kills; left > 0; left--) {
    const goal = progress() + Math.max(1, (2 * random() * (work.whole * STORMY_SHARE - progress())) / left);
    for (let looks = 1; progress() < goal || working().length === 0; looks++) {
      if (looks % 200 === 0 && (await isOver())) return kills;
      await sleep(5);
    }
    await sleep(random() * 20);
    const victim = working()[Math.floor(random() * working().length)];
    kills++;
    await victim.kill();
    await afterKill(kills);
    workers[workers.indexOf(victim)] = start(workers.indexOf(victim));
    if (process.stderr.isTTY) process.stderr.write(`\r${kills} kills, ${site.sim.charges} charges `);
  }
  await until(isOver, Boolean, NO_LIMIT);
  return kills;
}

function chargesAt(site: Site, kills: number) {
  const charges = [...chargesByPrompt(site).values()];
  return {
    kills,
    "lost replies": site.sim.calls("submit").filter(({ fault }) => fault).length,
    charges: site.sim.charges,
    "double charges": charges.reduce((sum, count) => sum + count - 1, 0),
  };
}

export async function stormReelqueue(storm: Storm) {
  const site = await openStormSite(storm);
  try {
    const { id } = await site.submit(storm.videos);
    const spawn = (options) => site.spawn(["worker"], options);
    const kills = await rage(site, storm, spawn, async () => (await site.service.getImport(id)).settled);
    const { counts } = await site.service.getImport(id);
    const forPerson = [...(await site.jobs({ state: "needs_attention" })), ...(await site.jobs({ state: "dead" }))];
    const paid = chargesByPrompt(site);
    return {
      ...chargesAt(site, kills),
      "complete videos": counts.complete ?? 0,
      "lost videos": storm.videos - (counts.complete ?? 0) - forPerson.length,
      "swapped videos": (await swappedClips(site)).length,
      "left to a person": forPerson.length,
      "of those, dead": forPerson.filter(({ state }) => state === "dead").length,
      "of those, paid for": forPerson.filter(({ product_id }) => paid.has(`Orbit Hat ${product_id}`)).length,
      "audit mismatches": (await site.service.audit()).mismatch_count,
    };
  } finally {
    await site.close();
  }
}

export async function stormBareBullmq(storm: Storm) {
  const site = await openStormSite(storm);
  try {
    const bare = bareQueue(site);
    await bare.add(storm.videos);
    const kills = await rage(site, storm, bare.spawn, bare.isIdle);
    const promptOfOutput = new Map(site.sim.tasks.map((task) => [task.outputSha256, task.prompt]));
    const outputs = Object.entries(await bare.outputs());
    return {
      ...chargesAt(site, kills),
      "complete videos": outputs.length,
      "lost videos": storm.videos - outputs.length,
      "swapped videos": outputs.filter(([id, sha]) => promptOfOutput.get(sha) !== `Orbit Hat ${id}`).length,
      "left to a person": 0,
    };
  } finally {
    await site.close();
  }
}

/** What the figures of `stormReelqueue` show to be broken. */
export function brokenPromises(result: Awaited<ReturnType<typeof stormReelqueue>>): string[] {
  const mustBeZero = ["double charges", "lost videos", "swapped videos", "of those, paid for", "audit mismatches"];
  return [
    ...mustBeZero.filter((name) => result[name] !== 0),
    ...(result["left to a person"] > result.kills ? ["left to a person"] : []),
  ];
}
