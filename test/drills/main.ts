// npm run drill -- [storm] [chains] [s3] [resume] [failover] [soak] [--videos N] [--nights N] [--kills N] [--workers N] [--seed N] [--lease MS]
import { parseArgs } from "node:util";
import { startMinio } from "../support/minio.ts";
import { brokenInChains, stormChains } from "./chain-storm.ts";
import { loseWritesInFailover } from "./failover.ts";
import { brokenPromises, stormBareBullmq, stormReelqueue } from "./kill-storm.ts";
import { timeResuming } from "./resuming.ts";
import { brokenInSoak, soak } from "./soak.ts";

const DEFAULTS = { videos: 1000, kills: 100, nights: 60, workers: 3, seed: 1, lease: 5000 };
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: Object.fromEntries(
    Object.entries(DEFAULTS).map(([name, value]) => [name, { type: "string", default: `${value}` }]),
  ),
});
const { lease, ...sizes } = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, Number(value)]));
const storm = { ...sizes, leaseMs: lease };

function show(title: string, columns: Record<string, object>) {
  const names = Object.keys(Object.values(columns)[0]);
  const line = (name, cells) => name.padEnd(32) + cells.map((cell) => String(cell ?? "").padStart(14)).join("");
  const rows = names.map((name) =>
    line(
      name,
      Object.values(columns).map((column) => column[name]),
    ),
  );
  console.log(["", title, line("", Object.keys(columns)), ...rows].join("\n"));
}

const weather = `${storm.videos} videos, ${storm.workers} workers, a ${lease} ms lease, seed ${storm.seed}`;

/** Each returns the promises that it saw broken. */
const DRILLS = {
  async storm() {
    const reelqueue = await stormReelqueue(storm);
    show(`Kill storm: ${weather}`, { reelqueue, "bare BullMQ": await stormBareBullmq(storm) });
    return brokenPromises(reelqueue);
  },
  async chains() {
    const reelqueue = await stormChains({ ...storm, kills: 2 * storm.kills });
    show(`Kill storm over chains of six purchases, with a wipe of Redis: ${weather}`, { reelqueue });
    return brokenInChains(reelqueue);
  },
  async s3() {
    const minio = await startMinio();
    const reelqueue = await stormReelqueue({ ...storm, env: minio.env }).finally(minio.stop);
    show(`Kill storm, the workers sharing only Redis and MinIO: ${weather}`, { reelqueue });
    return brokenPromises(reelqueue);
  },
  async resume() {
    const reelqueue = await timeResuming(lease);
    show(`Resuming after a kill, with a ${lease} ms lease`, { reelqueue });
    return reelqueue["longest wait, in leases"] > 2 ? ["resuming within two leases"] : [];
  },
  async failover() {
    const reelqueue = await loseWritesInFailover();
    show("A Sentinel failover that loses writes", { reelqueue });
    return ["double charges", "lost videos", "swapped videos", "audit mismatches"].filter(
      (name) => reelqueue[name] !== 0,
    );
  },
  async soak() {
    const reelqueue = await soak(storm);
    show(`Following a shop through ${storm.nights} nights, seed ${storm.seed}`, { reelqueue });
    return brokenInSoak(reelqueue);
  },
};

const unknown = positionals.find((name) => !Object.hasOwn(DRILLS, name));
if (unknown) throw new Error(`There is no drill ${unknown}. There are ${Object.keys(DRILLS).join(", ")}.`);
const broken = [];
for (const name of positionals.length > 0 ? positionals : Object.keys(DRILLS)) broken.push(...(await DRILLS[name]()));
console.log(broken.length > 0 ? `\nBROKEN: ${broken.join(", ")}` : "\nThe promise held.");
process.exit(broken.length > 0 ? 1 : 0);
