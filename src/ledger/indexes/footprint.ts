import { catalogId } from "../../lifecycle/catalogs/catalog.ts";
import { endOf, type ProductSlots } from "../../lifecycle/catalogs/slots.ts";
import { hasSlotDecision } from "../../lifecycle/decisions/carried-rejections.ts";
import { inputIdsOf, isPaid, type Job, type PaidJob, type PricedRoute, type Send } from "../../lifecycle/job.ts";
import { dueAtOf, laneOf, openTrialOf, providerOf, unpricedTrialOf } from "../../lifecycle/next-action.ts";
import { catalogsOf, catalogsThat, isEnded, isUnbought, isWanted } from "../../lifecycle/ownership.ts";
import { isAbovePlan } from "../../lifecycle/reported-prices.ts";
import {
  amountOf,
  type Bill,
  isCharge,
  isStruck,
  isUnconfirmed,
  lastSend,
  nextRoute,
  sendsOf,
} from "../../lifecycle/sends.ts";
import { priceKey } from "../../plan/identity.ts";
import { NEVER } from "../../plan/times.ts";
import { budgetField, keys, monthOf } from "../keys.ts";

/** Where a job shows outside its own record. Indexes and counts are a function of the records, so `audit` can check them. */
export interface Footprint {
  /** Sorted sets: key, member, score. */
  members: [string, string, number][];
  /** Hash counters: key, field, amount. */
  counts: [string, string, number][];
}

export function importsCounting({ imports = [], lastImport }: Job): string[] {
  return lastImport && !imports.includes(lastImport) ? [...imports, lastImport] : imports;
}

/** A rejection that other videos carry stays in Redis, and so does a submit that a person has yet to settle. */
export function mayLeave(job: Job): boolean {
  const isOpen = (send: Send) => send.outcome === "pending" || isUnconfirmed(send);
  return isEnded(job) && !job.uses && !job.dependentsStale && !hasSlotDecision(job) && !sendsOf(job).some(isOpen);
}

export function firstPriceKeyOf(job: PaidJob): string {
  return priceKey(job.purchase.routes[0] as PricedRoute, job);
}

export function footprintOf(job: Job): Footprint {
  const members: Footprint["members"] = [
    [keys.state(job.state), job.id, 0],
    [keys.jobsOfProduct(job.product), job.id, 0],
  ];
  const counts: Footprint["counts"] = [];
  const activity = activityOf(job);
  const isStale = job.stale && job.output && isWanted(job);
  const catalogs = catalogsOf(job).map(catalogId);
  for (const id of [...catalogs, ...importsCounting(job)]) {
    members.push([keys.jobsOf(id), job.id, 0]);
    counts.push([keys.counts(id), `${job.kind}:${job.state}`, 1]);
    if (isStale) counts.push([keys.counts(id), "stale", 1]);
    if (activity) counts.push([keys.counts(id), activity, 1]);
  }
  if (isPaid(job) && isUnbought(job))
    for (const id of catalogs) counts.push([keys.counts(id), `unbought:${firstPriceKeyOf(job)}`, 1]);
  if (job.unusedSince !== undefined && mayLeave(job))
    members.push([keys.unused(sendsOf(job).some(isCharge) ? "paid" : "free"), job.id, job.unusedSince]);
  if (job.awaitsApproval) members.push([keys.awaitingApproval, job.id, 0]);
  if (isStale) members.push([keys.stale, job.id, 0]);
  if (job.fault && (job.state === "dead" || job.state === "needs_attention")) {
    members.push([keys.stoppedBy(job.state, job.fault.class), job.id, 0]);
    counts.push([keys.causes, `${job.state}:${job.fault.class}`, 1]);
  }
  for (const input of inputIdsOf(job)) members.push([keys.dependentsOf(input), job.id, 0]);
  if (hasSlotDecision(job)) members.push([keys.slotDecisions(job.product), job.id, 0]);
  if (isPaid(job)) addPurchase(job, { members, counts });
  return { members, counts };
}

function addPurchase(job: PaidJob, { members, counts }: Footprint): void {
  if (job.hold === "budget" || job.hold === "price") {
    const index = job.hold === "budget" ? keys.overBudget : keys.awaitingPrice;
    for (const catalog of job.purchase.catalogs ?? [job.catalog]) members.push([index(catalog), job.id, job.since]);
  }
  const { promised } = job.purchase;
  if (promised && isUnbought(job) && !isEnded(job) && catalogsThat(job, "wanted").includes(promised.catalog))
    counts.push([keys.budget(promised.catalog), "promised", promised.amount]);
  const last = lastSend(job);
  if (job.fault?.class === "unknown_submit" && !(last && isStruck(last))) members.push([keys.unknownSends, job.id, 0]);
  const [trial, unpriced] = [openTrialOf(job), unpricedTrialOf(job)];
  if (trial) counts.push([keys.budget(trial.catalog), "trials", 1]);
  if (unpriced) counts.push([keys.budget(unpriced.catalog), "unpriced", 1]);
  for (const send of sendsOf(job))
    if (isCharge(send)) members.push([keys.charges, `${job.id}/${send.number}`, send.at]);
  counts.push(...moneyOf(job));
}

/** The part of a job's footprint that stays when it leaves Redis. */
export function moneyOf(job: Bill): Footprint["counts"] {
  const counts: Footprint["counts"] = [];
  for (const send of sendsOf(job)) {
    const { provider } = send;
    const payer = keys.counts(send.payer);
    counts.push([keys.committed, budgetField(send.catalog, monthOf(send.at)), amountOf(send)]);
    if (!isCharge(send)) continue;
    counts.push([payer, "spent", amountOf(send)], [keys.providerSpend, provider, amountOf(send)]);
    if (isAbovePlan(send)) {
      counts.push(
        [payer, `above_plan:${provider}`, 1],
        [payer, `above_plan_planned:${provider}`, send.planned],
        [payer, `above_plan_reported:${provider}`, send.cost],
      );
    }
  }
  return counts;
}

/** What keeps an import from being settled. Work at a paused provider does not, so it is counted by provider. */
function activityOf(job: Job): string | undefined {
  if (job.state === "ready") return `waiting:${providerOf(job) ?? laneOf(job)}`;
  if (job.hold === "price" && isPaid(job)) return `waiting:${nextRoute(job).provider}`;
  if (job.fault?.class === "auth" && job.state !== "dead") return `waiting:${providerOf(job)}`;
  if (dueAtOf(job) !== undefined) return "moving";
  return job.hold === "budget" ? "over_budget" : undefined;
}

export function slotsFootprint(product: ProductSlots | undefined): Footprint {
  const members: Footprint["members"] = product ? [[keys.productsOf(product.catalog), product.id, 0]] : [];
  if (product?.slots.some(({ standIn }) => standIn)) members.push([keys.standIns, product.id, 0]);
  const end = product?.slots.reduce((first, slot) => Math.min(first, endOf(slot)), NEVER) ?? NEVER;
  if (product && end < NEVER) members.push([keys.expiringSlots, product.id, end]);
  return { members, counts: [] };
}
