import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readConfig } from "../../cli/config.ts";
import { withContext } from "../../cli/wiring.ts";
import { readLocalFiles } from "../../src/client/local-files.ts";
import { localService } from "../../src/operations/local-service.ts";
import { allPages } from "../../src/operations/service.ts";
import type { Context } from "../../src/runtime/context.ts";
import { startWorkers } from "../../workers/start.ts";
import { allSimulators } from "../simulators/index.ts";
import { startCommand } from "./command.ts";
import { catalogOf, photoOf, planOf } from "./inputs.ts";
import { startRedis } from "./redis.ts";
import { until } from "./until.ts";

const QUICK = {
  REELQUEUE_LEASE_MS: "1500",
  REELQUEUE_POLL_MS: "25",
  REELQUEUE_RETRY_MS: "20",
  REELQUEUE_RECONCILE_MS: "1000",
  REELQUEUE_SUBMITS_PER_SECOND: "100000",
};

/** A killed Redis loses nothing by this, and tests side by side do not queue for the disk. */
const UNSYNCED = ["--appendfsync", "no"];

export type Site = Awaited<ReturnType<typeof openSite>>;

/**
 * One installation: a folder with photo.jpg, a real Redis, disk storage, a simulated provider, and short waits.
 * `env` adds variables; with REDIS_URL in it, no Redis is started. `sim` and `redis` are those servers' options.
 */
export async function openSite({
  provider = "atlas",
  sim: simOptions = {},
  redis: redisOptions = {},
  env: extra = {},
  keepFolder = false,
} = {}) {
  const closers: (() => unknown)[] = [];
  const dir = await mkdtemp(join(tmpdir(), "reelqueue-site-"));
  if (!keepFolder) closers.push(() => rm(dir, { recursive: true, force: true, maxRetries: 5 }));
  const [redis, sim] = await Promise.all([
    "REDIS_URL" in extra
      ? undefined
      : startRedis({ ...redisOptions, args: [...UNSYNCED, ...(redisOptions.args ?? [])] }),
    allSimulators[provider](simOptions),
    photoOf().then((photo) => writeFile(join(dir, "photo.jpg"), photo)),
  ]);
  closers.push(() => Promise.all([redis?.stop(), sim.close()]));
  const env = { REDIS_URL: redis?.url, REELQUEUE_DATA_DIR: join(dir, "data"), ...QUICK, ...sim.env, ...extra };

  /** A context in this process, as another process would have its own. */
  function connect({ env: own = {}, ...wiring } = {}) {
    const stop = new AbortController();
    const done = new AbortController();
    return new Promise<{ context: Context; stop: AbortController }>((resolve, reject) => {
      const options = { patient: true, logLevel: "silent" as const, stopping: stop.signal, ...wiring };
      const closed = withContext(
        readConfig({ REELQUEUE_LOG_LEVEL: process.env.TEST_LOG, ...env, ...own }),
        options,
        async (context) => {
          resolve({ context, stop });
          await once(done.signal, "abort");
        },
      ).catch(reject);
      closers.push(() => {
        stop.abort();
        done.abort();
        return closed;
      });
    });
  }

  const { context } = await connect();
  const service = localService(context, "tester");

  function spawn(args: string[], { env: own = {}, script = undefined } = {}) {
    const command = startCommand(args, { cwd: dir, env: { ...env, ...own }, script });
    closers.push(() => command.kill());
    return command;
  }

  /** Writes catalog.csv (a text, or what `catalogOf` takes) and plan.yaml. */
  async function write(catalog: string | Parameters<typeof catalogOf>[0] = 1, plan = planOf({ provider })) {
    await writeFile(join(dir, "catalog.csv"), typeof catalog === "string" ? catalog : catalogOf(catalog));
    await writeFile(join(dir, "plan.yaml"), plan);
    return ["catalog.csv", "--plan", "plan.yaml"];
  }

  async function submit(catalog?: Parameters<typeof write>[0], plan?: string, options = {}) {
    await write(catalog, plan);
    const { submission } = await readLocalFiles({ catalog: join(dir, "catalog.csv"), plan: join(dir, "plan.yaml") });
    return service.importCatalog(submission, options);
  }

  const settled = ({ id }: { id: string | null }, limitMs?: number) =>
    until(
      () => service.getImport(id),
      (view) => view.settled,
      limitMs,
    );

  async function jobs(filter = {}) {
    const found = [];
    for await (const job of allPages((cursor) => service.listJobs({ ...filter, cursor, limit: 1000 }))) found.push(job);
    return found;
  }

  return {
    ...{ dir, env, redis, sim, context, service, connect, spawn, write, submit, settled, jobs },
    /** Imports, and waits until nothing more can move. */
    make: async (...args: Parameters<typeof submit>) => settled(await submit(...args)),
    cli: (...args: string[]) => spawn(args).exited,
    onClose: (close: () => unknown) => void closers.push(close),

    /** Workers in this process. Returns the way to stop them. */
    async work({ queues = undefined, clockAheadMs = 0, name = undefined, ...options } = {}) {
      const own = await connect(options);
      const now = own.context.ledger.now.bind(own.context.ledger);
      if (clockAheadMs) own.context.ledger.now = () => now() + clockAheadMs;
      own.context.worker = name ?? own.context.worker;
      const workers = await startWorkers(own.context, queues);
      let stopped: Promise<void>;
      const stop = () => {
        own.stop.abort();
        stopped ??= workers.close();
        return stopped;
      };
      // The provider goes first, or a request that it holds would hold up the workers.
      closers.push(() => sim.close().then(stop));
      return stop;
    },

    /** A worker process that has started to work. */
    async worker({ args = [], ...options } = {}) {
      const command = spawn(["worker", ...args], options);
      await command.said(/workers_started/);
      return command;
    },

    async close() {
      for (const close of closers.reverse()) await close();
    },
  };
}
