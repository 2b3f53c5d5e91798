import { execFileSync } from "node:child_process";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { WORKED_QUEUES } from "../queues/names.ts";
import { localPlanOf } from "../test/support/inputs.ts";
import { startMinio } from "../test/support/minio.ts";
import { type Figure, makeAll, rangeOf, ratioOfRounds, withSite } from "./figure.ts";
import { cpuSecondsWithChildren, secondsOf } from "./process-use.ts";

const [VIDEOS, ROUNDS] = [12, 3];
const PLAN = localPlanOf({ aspect_ratios: ["9:16"], review: { decode: true }, template: { duration: 6 } });
const OTHER_QUEUES = WORKED_QUEUES.filter((queue) => queue !== "render").join();

const ALL_CORES = `0-${availableParallelism() - 1}`;

function holdTo(cores: string): void {
  execFileSync("taskset", ["--cpu-list", "--pid", cores, `${process.pid}`]);
}

/** Workers that share only Redis and MinIO. Each that renders is held to its own cores, as if it were a machine. */
async function videosPerMinute(machines: string[]) {
  const minio = await startMinio();
  return withSite({ env: minio.env }, async (site) => {
    const start = (queues: string, name: string) =>
      site.worker({ args: ["--queues", queues], env: { REELQUEUE_DATA_DIR: join(site.dir, name) } });
    const workers = [await start(OTHER_QUEUES, "others")];
    for (const cores of machines) {
      // A process sizes itself by the cores that it inherits.
      holdTo(cores);
      workers.push(await start("render", `renders-${cores}`).finally(() => holdTo(ALL_CORES)));
    }
    const cpu = () => workers.reduce((sum, { pid }) => sum + cpuSecondsWithChildren(pid), 0);
    const before = cpu();
    const seconds = await secondsOf(() => makeAll(site, VIDEOS, PLAN));
    return { rate: (60 * VIDEOS) / seconds, busy: (cpu() - before) / seconds };
  }).finally(minio.stop);
}

export async function renderWorkers(): Promise<Figure[]> {
  const cores = Array.from({ length: availableParallelism() }, (_, core) => `${core}`);
  const rounds = [];
  while (rounds.length < ROUNDS)
    rounds.push({
      one: await videosPerMinute(["0"]),
      several: await videosPerMinute(cores),
      whole: await videosPerMinute([ALL_CORES]),
    });
  const against = (name: string, other: string) =>
    ratioOfRounds(
      name,
      rounds.map((round) => [round.several.rate, round[other].rate]),
      "videos/min",
      {},
    );
  return [
    against(`${cores.length} render-only workers with a core each, against one`, "one"),
    against("the same, against one with every core", "whole"),
    rangeOf(
      "cores that one with every core keeps busy",
      rounds.map(({ whole }) => whole.busy),
      `of ${cores.length}`,
    ),
  ];
}
