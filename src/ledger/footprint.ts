import type { Job } from "../lifecycle/job.ts";
import { dueAtOf, laneOf, providerOf } from "../lifecycle/next-action.ts";
import { amountOf, neverCharged } from "../lifecycle/sends.ts";
import { budgetField, keys } from "./keys.ts";

/** Where a job shows outside its own record. Indexes and counts are a function of the records, so `audit` can check them. */
export interface Footprint {
  /** Sorted sets: key, member, score. */
  members: [string, string, number][];
  /** Hash counters: key, field, amount. */
  counts: [string, string, number][];
}

export function footprintOf(job: Job): Footprint {
  const members: Footprint["members"] = [
    [keys.state(job.state), job.id, 0],
    [keys.jobsOfProduct(job.product), job.id, 0],
  ];
  const counts: Footprint["counts"] = [];
  const activity = activityOf(job);
  for (const id of job.imports) {
    members.push([keys.jobsOfImport(id), job.id, 0]);
    counts.push([keys.counts(id), `${job.kind}:${job.state}`, 1]);
    if (activity) counts.push([keys.counts(id), activity, 1]);
  }
  if (job.awaitsApproval) members.push([keys.awaitingApproval, job.id, 0]);
  if (job.fault && (job.state === "dead" || job.state === "needs_attention")) {
    members.push([keys.stoppedBy(job.state, job.fault.class), job.id, 0]);
    counts.push([keys.causes, `${job.state}:${job.fault.class}`, 1]);
  }
  if (job.kind === "video") {
    if (job.clip) members.push([keys.videosOfClip(job.clip), job.id, 0]);
    return { members, counts };
  }

  if (job.hold === "budget")
    for (const catalog of job.catalogs ?? [job.catalog]) members.push([keys.overBudget(catalog), job.id, job.since]);
  if (job.fault?.class === "unknown_submit") members.push([keys.unknownSends, job.id, 0]);
  for (const send of job.sends ?? []) {
    if (neverCharged(send) || send.basis === "free") continue;
    counts.push([keys.committed, budgetField(send.catalog, send.at), amountOf(send)]);
    if (send.outcome === "pending") continue;
    members.push([keys.charges, `${job.id}/${send.number}`, send.at]);
    counts.push(
      [keys.counts(send.payer), "spent", amountOf(send)],
      [keys.providerSpend, send.provider, amountOf(send)],
    );
  }
  return { members, counts };
}

/** What keeps an import from being settled. Work in a paused lane does not, so it is counted by lane. */
function activityOf(job: Job): string | undefined {
  if (job.state === "ready") return `waiting:${laneOf(job)}`;
  if (job.fault?.class === "auth" && job.state !== "dead") return `waiting:${providerOf(job)}`;
  if (dueAtOf(job) !== undefined) return "moving";
  return job.hold === "budget" ? "over_budget" : undefined;
}
