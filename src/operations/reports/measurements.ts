import type { Job as QueuedJob } from "bullmq";
import { type QueueName, WORKED_QUEUES } from "../../../queues/names.ts";
import { LANES } from "../../ledger/indexes/bookkeeping.ts";
import { backlogsOf, earliestTimeIn, readCounters, seatsInUse, sizeOf } from "../../ledger/indexes/reading.ts";
import { keys } from "../../ledger/keys.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { redisInfo } from "../../ledger/redis/server.ts";
import type { Context } from "../../runtime/context.ts";
import { overview } from "./overview.ts";

export type Measurements = Awaited<ReturnType<typeof measure>>;

/** Reads counters, index sizes and the first entry of each index, so it costs the same at any number of jobs. */
export async function measure(context: Context) {
  const { ledger } = context;
  const [view, counters, firstDue, lanes, queues, info] = await Promise.all([
    overview(context),
    readCounters(ledger, keys.counters),
    earliestTimeIn(ledger, keys.due),
    Promise.all(LANES.map((lane) => measureLane(ledger, lane))),
    Promise.all(WORKED_QUEUES.map((name) => measureQueue(context, name))),
    redisInfo(ledger),
  ]);
  return {
    ...view,
    counters,
    lanes,
    queues,
    overdueSeconds: secondsSince(ledger, firstDue),
    memory: { used: Number(info.used_memory), limit: Number(info.maxmemory) || Number(info.total_system_memory) || 0 },
  };
}

/** Ready jobs wait here for a seat, and only then get a wake-up. A long wait is a large import, not a fault. */
async function measureLane(ledger: Ledger, name: string) {
  const backlogs = await backlogsOf(ledger, name);
  const [sizes, firsts, inFlight] = await Promise.all([
    Promise.all(backlogs.map((backlog) => sizeOf(ledger, backlog))),
    Promise.all(backlogs.map((backlog) => earliestTimeIn(ledger, backlog))),
    seatsInUse(ledger, name),
  ]);
  const depth = sizes.reduce((sum, size) => sum + size, 0);
  return { name, depth, inFlight, oldestSeconds: secondsSince(ledger, Math.min(...firsts)) };
}

async function measureQueue({ ledger, queues }: Context, name: QueueName) {
  const queue = queues.get(name);
  const [depth, active, isPaused, firsts, lasts] = await Promise.all([
    queue.getJobCountByTypes("waiting", "prioritized"),
    queue.getActiveCount(),
    queue.isPaused(),
    // Only a worker moves a delayed job on, so one that is overdue is waiting too.
    queue.getJobs(["waiting", "prioritized", "delayed"], 0, 0, true),
    queue.getJobs(["completed", "failed"], 0, 0, false),
  ]);
  // A job may be gone between the reading of its id and of its data.
  const waitingSince = Math.min(...firsts.filter(Boolean).map(dueTimeOf));
  const finishedAt = Math.max(0, ...lasts.map((job) => job?.finishedOn ?? 0));
  return {
    name,
    depth,
    active,
    isPaused,
    oldestSeconds: secondsSince(ledger, waitingSince),
    stalledSeconds: secondsSince(ledger, Math.max(waitingSince, finishedAt)),
  };
}

/** A poll puts itself off again and again under one id, so its wait counts from its last run. */
function dueTimeOf({ processedOn, timestamp, delay }: QueuedJob): number {
  return (processedOn ?? timestamp) + delay;
}

function secondsSince(ledger: Ledger, time: number): number {
  return Math.max(0, ledger.now() - time) / 1000;
}
