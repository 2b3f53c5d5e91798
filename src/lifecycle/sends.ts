import type { Micros } from "../base/money.ts";
import { type Job, type PaidJob, type PricedRoute, patchPurchase, type Send } from "./job.ts";

/** A report replaces a send's outcome only if it ranks higher here, so reports may arrive in any order. */
const CERTAINTY: Record<Send["outcome"], number> = {
  pending: 0,
  unknown: 1,
  void: 2,
  refused: 2,
  accepted: 2,
  failed: 3,
};

const NO_SENDS: Send[] = [];

/** As much of a job as explains its charges. */
export type Bill = Pick<Job, "id" | "product"> & { purchase?: { sends?: Send[] } };

export function sendsOf(job: Bill): Send[] {
  return job.purchase?.sends ?? NO_SENDS;
}

export function lastSend(job: Job): Send | undefined {
  return sendsOf(job).at(-1);
}

export function sendNumbered(job: Job, number: number | undefined): Send | undefined {
  return sendsOf(job).find((send) => send.number === number);
}

export function currentSends(job: Job): Send[] {
  return sendsOf(job).filter((send) => send.generation === job.generation);
}

/** The send whose task is being polled or downloaded, or gave the output. */
export function collectedSend(job: Job): Send | undefined {
  return sendNumbered(job, job.purchase?.collecting);
}

/** Its output is from a task that a person attached, and that the provider did not confirm as its own. */
export function hasUnconfirmedTask(job: Job): boolean {
  return collectedSend(job)?.attached === "unconfirmed";
}

/**
 * The sandbox made that generation's output, or something that it was made from. The sends are asked, since a fallback
 * may have led there, and a person may have let a stale output stand for one of newer inputs.
 */
export function isRehearsed(job: Job, generation: number | undefined): boolean {
  return sendsOf(job).some(
    ({ basis, sources = {}, outcome, generation: own }) =>
      (basis === "free" || Object.values(sources).some(({ rehearsal }) => rehearsal)) &&
      outcome === "accepted" &&
      own === (generation ?? own),
  );
}

export function nextRoute({ purchase }: PaidJob): PricedRoute & { route: number } {
  // A newer plan may list fewer fallbacks than the job has been through.
  const route = Math.min(purchase.route ?? 0, purchase.routes.length - 1);
  return { ...(purchase.routes[route] as PricedRoute), route };
}

/** The provider refused it, or it never left. */
export function madeNoTask(send: Send): boolean {
  return send.outcome === "refused" || send.outcome === "void";
}

export function isStruck(send: Send): boolean {
  return send.outcome === "unknown" && send.struck === true;
}

/** Its outcome is unknown, and no person has struck it as not charged. */
export function isUnconfirmed(send: Send): boolean {
  return send.outcome === "unknown" && !send.struck;
}

export function costsNothing(send: Send): boolean {
  return madeNoTask(send) || isStruck(send) || send.refunded === true;
}

/** What the send takes from the budget. An unknown keeps its reservation. */
export function amountOf(send: Send): Micros {
  return costsNothing(send) ? 0 : (send.cost ?? send.amount);
}

/** Whether `spend` lists it. A refunded charge is listed, with its refund. */
export function isCharge(send: Send): boolean {
  return send.basis !== "free" && send.outcome !== "pending" && !madeNoTask(send) && !isStruck(send);
}

export function isPaidFor(job: Job): boolean {
  return currentSends(job).some((send) => send.outcome === "accepted" || !(costsNothing(send) || send.authorised));
}

/** Another send of the same generation may have been charged too, and this is the one that was given up. */
export function isPossibleDuplicate(job: Bill, send: Send): boolean {
  const charged = (other: Send) => other.generation === send.generation && !costsNothing(other);
  return charged(send) && sendsOf(job).some((other) => other.number > send.number && charged(other));
}

export function patchSend<J extends Job>(job: J, number: number, fields: Partial<Send>): J {
  return patchPurchase(job, {
    sends: sendsOf(job).map((send) => (send.number === number ? { ...send, ...fields } : send)),
  });
}

/** Adds a report about a send to what was known of it. The same send comes back when the report adds nothing. */
function withReport(known: Send, { outcome, task, fault, refunded, cost }: Send): Send {
  const isOtherTask = task !== undefined && (known.detached?.includes(task) || (known.task ?? task) !== task);
  if (isOtherTask) return known;
  // A report with no cost does not take back a cost that an earlier one gave.
  if (CERTAINTY[outcome] > CERTAINTY[known.outcome])
    return { ...known, outcome, task: task ?? known.task, fault, refunded, cost: cost ?? known.cost };
  return known.cost === undefined && cost !== undefined ? { ...known, cost } : known;
}

/** Adds what is new in `reports` without moving the job. The same job comes back when nothing is. */
export function mergeSends<J extends Job>(job: J, reports: Send[]): J {
  const before = sendsOf(job);
  const known = new Map(before.map((send) => [send.number, send]));
  for (const report of reports) {
    const old = known.get(report.number);
    // Another nonce means that the ledger forgot the send which really took this number.
    known.set(report.number, old?.nonce === report.nonce ? withReport(old, report) : report);
  }
  const latest = Math.max(...known.keys());
  const sends = [...known.values()]
    .filter((send) => send.number === latest || !madeNoTask(send))
    .sort((a, b) => a.number - b.number);
  if (sends.length === before.length && sends.every((send, index) => send === before[index])) return job;
  return patchPurchase({ ...job, attempts: Math.max(job.attempts, ...sends.map((send) => send.attempt)) }, { sends });
}
