import { rmSync } from "node:fs";
import { waitForImport } from "../src/client/wait.ts";
import { openSite, type Site } from "../test/support/site.ts";

export interface Figure {
  name: string;
  value: number;
  unit: string;
  atMost?: number;
  atLeast?: number;
  /** The measurements behind a ratio. */
  detail?: string;
}

export const NO_LIMIT = 86_400_000;
export const INSTANT = { env: { REELQUEUE_POLL_MS: "1", REELQUEUE_MAX_IN_FLIGHT: "200" } };

type Target = Pick<Figure, "atMost" | "atLeast">;

const rounded = (value: number) => Number(value.toPrecision(3));
const spread = (values: number[]) => `${rounded(Math.min(...values))} to ${rounded(Math.max(...values))}`;

export function ratio(name: string, ours: number, baseline: number, unit: string, target: Target): Figure {
  const detail = `${rounded(ours)} ${unit} against ${rounded(baseline)} ${unit}`;
  return { name, value: ours / baseline, unit: "×", detail, ...target };
}

/** The median of several rounds, with the range of them all. */
export function rangeOf(name: string, values: number[], unit: string, target: Target = {}): Figure {
  const value = values.toSorted((a, b) => a - b)[values.length >> 1];
  return { name, value, unit, detail: spread(values), ...target };
}

/** Each round is our measurement and its baseline's. */
export function ratioOfRounds(name: string, rounds: number[][], unit: string, target: Target): Figure {
  const figure = rangeOf(
    name,
    rounds.map(([ours, baseline]) => ours / baseline),
    "×",
    target,
  );
  const [ours, baseline] = [0, 1].map((side) => `${spread(rounds.map((round) => round[side]))} ${unit}`);
  return { ...figure, detail: `${figure.detail}; ${ours} against ${baseline}` };
}

// Some file systems are slow to make files for minutes after many were deleted, which would burden the next run.
const folders: string[] = [];
process.on("exit", () => {
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
});

/** A site with Redis synced on every write, and the product's own waits wherever `env` names no other. */
export async function withSite<T>({ env = {}, ...options }, use: (site: Site) => Promise<T>): Promise<T> {
  const defaults = Object.fromEntries(
    ["LEASE_MS", "POLL_MS", "RETRY_MS", "RECONCILE_MS", "SUBMITS_PER_SECOND"].map((name) => [
      `REELQUEUE_${name}`,
      undefined,
    ]),
  );
  const site = await openSite({
    redis: { args: ["--appendfsync", "always"] },
    ...options,
    keepFolder: true,
    env: { ...defaults, ...env },
  });
  folders.push(site.dir);
  try {
    return await use(site);
  } finally {
    await site.close();
  }
}

export async function makeAll(site: Site, videos: number, plan?: string) {
  const { counts } = await waitForImport(site.service, (await site.submit(videos, plan)).id);
  if (counts.complete !== videos) throw new Error(`Of ${videos} videos: ${JSON.stringify(counts)}`);
}

export async function redisBytes({ redis }: Site): Promise<number> {
  return Number((await redis.client.info("memory")).match(/used_memory:(\d+)/)[1]);
}

/** Without the ledger stream, which archiving keeps to a bounded length. */
export async function recordBytes(site: Site): Promise<number> {
  const stream = await site.redis.client.memory("USAGE", site.context.ledger.key("ledger"), "SAMPLES", 0);
  return (await redisBytes(site)) - Number(stream);
}
