import { messageOf, Unreachable } from "../../base/errors.ts";
import { storeIdOf } from "../../evidence/installation-files.ts";
import { sizeOf } from "../../ledger/indexes/reading.ts";
import { healthOf, NEEDS_REPAIR, needsRepair } from "../../ledger/installation/health.ts";
import { liveWorkers } from "../../ledger/installation/presence.ts";
import { keys } from "../../ledger/keys.ts";
import { evictionProblem } from "../../ledger/redis/memory.ts";
import { redisInfo, syncSetting } from "../../ledger/redis/server.ts";
import { assertFfmpeg } from "../../media/ffmpeg.ts";
import { PROVIDER_NAMES } from "../../plan/plan.ts";
import { providerRules } from "../../providers/registry.ts";
import type { Context } from "../../runtime/context.ts";
import { honoursExclusiveCreate } from "../../storage/exclusive-check.ts";
import { stoppedQueues } from "../queues.ts";
import type { DoctorView } from "../views.ts";

type Verdict = [DoctorView["checks"][number]["status"], string];

export const NOT_EXCLUSIVE =
  "This storage lets two writers create the same key, so it cannot stop a double charge. Use one that honours If-None-Match.";

async function redisVersion({ ledger }: Context): Promise<Verdict> {
  const { redis_version: version = "0", valkey_version: valkey } = await redisInfo(ledger);
  const isRecent = version.localeCompare("6.2", "en", { numeric: true }) >= 0;
  return isRecent
    ? ["ok", valkey ? `Valkey ${valkey}` : `Redis ${version}`]
    : ["failed", `Redis ${version} is too old. It must be 6.2 or later.`];
}

async function eviction({ ledger }: Context): Promise<Verdict> {
  const problem = await evictionProblem(ledger);
  if (problem) return ["failed", problem];
  return (await redisInfo(ledger, "memory")).maxmemory_policy
    ? ["ok", "noeviction"]
    : ["warning", "This Redis does not name its eviction policy. Check at its host that it evicts nothing."];
}

async function persistence({ ledger }: Context): Promise<Verdict> {
  const cost = "After each restart the ledger is rebuilt from storage, and recent attempt history may be lost.";
  const setting = await syncSetting(ledger);
  if (setting === "off") return ["warning", `appendonly is off. ${cost}`];
  if (setting === "always") return ["ok", "appendonly, synced on every write"];
  return [
    "warning",
    setting ? `appendfsync is ${setting}, not always. ${cost}` : "This Redis does not say how often it syncs.",
  ];
}

async function exclusiveCreate({ storage }: Context): Promise<Verdict> {
  return (await honoursExclusiveCreate(storage))
    ? ["ok", `${storage.uri("jobs")} honours exclusive creates`]
    : ["failed", NOT_EXCLUSIVE];
}

async function ledgerHealth({ ledger, storage }: Context): Promise<Verdict> {
  const { status, nextEpoch } = await healthOf(ledger, storage, await storeIdOf(storage));
  if (status === "storage_behind" || (await needsRepair(ledger))) return ["failed", NEEDS_REPAIR];
  if (status === "ready" || nextEpoch === 1) return ["ok", status === "ready" ? "in step with storage" : "new"];
  return [
    "warning",
    status === "lost"
      ? "Redis is behind storage. The next worker or command rebuilds it."
      : "It is being rebuilt from storage.",
  ];
}

async function queueHealth(context: Context): Promise<Verdict> {
  const workers = await liveWorkers(context.ledger);
  const problems = (await stoppedQueues(context, workers)).map(({ problem }) => problem);
  if (workers.length === 0 && (await sizeOf(context.ledger, keys.due)) > 0)
    problems.push("No worker is running, so the work waits.");
  if (problems.length > 0) return ["warning", problems.join(" ")];
  return [
    "ok",
    workers.length > 0 ? "Each has a worker, and none is paused." : "None is paused. No worker is running.",
  ];
}

function providerKey(name: string) {
  return async ({ providers }: Context): Promise<Verdict> => {
    const variable = providers.missingKey(name);
    if (variable) return ["ok", `not set up (${variable})`];
    const works = await providers.get(name).keyWorks();
    if (works === undefined) return ["warning", "The key is set, and could not be tried."];
    return works ? ["ok", "The key works."] : ["failed", "The provider refuses the key."];
  };
}

/** Checks the set-up of this process. Nothing here can be charged. */
export async function doctor(context: Context): Promise<DoctorView> {
  const examinations: [string, (context: Context) => Promise<Verdict>][] = [
    ["redis", redisVersion],
    ["redis eviction", eviction],
    ["redis persistence", persistence],
    ["storage", exclusiveCreate],
    ["ledger", ledgerHealth],
    ["queues", queueHealth],
    ["ffmpeg", () => assertFfmpeg().then(() => ["ok", "H.264 and AAC"])],
  ];
  for (const name of PROVIDER_NAMES) if (!providerRules[name]?.free) examinations.push([name, providerKey(name)]);
  const checks = await Promise.all(
    examinations.map(async ([name, examine]) => {
      const [status, detail] = await examine(context).catch(
        (error): Verdict => [error instanceof Unreachable ? "unreachable" : "failed", messageOf(error)],
      );
      return { name, status, detail };
    }),
  );
  return { ok: checks.every(({ status }) => status === "ok" || status === "warning"), checks };
}
