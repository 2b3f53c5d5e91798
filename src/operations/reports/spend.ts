import type { z } from "zod";
import { toUsd } from "../../base/money.ts";
import { billDays, readBills } from "../../evidence/ended.ts";
import { hasEndedJobs } from "../../ledger/catalogs.ts";
import { pageOfCharges } from "../../ledger/indexes/listings.ts";
import { kindOfId } from "../../lifecycle/kinds.ts";
import { amountOf, type Bill, isCharge, isPossibleDuplicate, sendsOf } from "../../lifecycle/sends.ts";
import type { PaidKind } from "../../plan/wanted.ts";
import type { Context } from "../../runtime/context.ts";
import type { chargesRequest, totalsRequest } from "../requests.ts";
import { allPages } from "../service.ts";
import { type ChargeView, isoTime, type Page, type TotalsView } from "../views.ts";
import { addCharge, inUsd, NO_CHARGES } from "./sums.ts";

/** Every send of the job that may have been charged. An unknown one is listed, since it may be on the invoice. */
export function chargesOf(job: Bill): ChargeView[] {
  return sendsOf(job).flatMap((send) => {
    if (!isCharge(send)) return [];
    return {
      at: isoTime(send.at),
      clip: job.id,
      kind: kindOfId(job.id) as PaidKind,
      send: send.number,
      provider: send.provider,
      model: send.model,
      task_id: send.task ?? null,
      catalog: send.catalog,
      product_id: job.product,
      import: send.payer,
      outcome: send.outcome,
      amount: toUsd(amountOf(send)),
      refunded: send.refunded ? toUsd(send.amount) : 0,
      basis: send.cost === undefined || send.refunded ? (send.basis as "quoted" | "assumed") : "reported",
      possible_duplicate: isPossibleDuplicate(job, send),
    };
  });
}

/** Its place in the list, and the cursor that goes on after it. */
function cursorOf({ at, clip, send }: ChargeView): string {
  return `${at} ${clip}/${send}`;
}

function inOrder(charges: ChargeView[]): ChargeView[] {
  return [...new Map(charges.map((charge) => [cursorOf(charge), charge]))]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, charge]) => charge);
}

async function chargesInRedis({ ledger }: Context, after: string, count: number): Promise<ChargeView[]> {
  const [time = "", charge = ""] = after.split(" ");
  const members = await pageOfCharges(ledger, Date.parse(time), charge, count);
  const jobs = await ledger.readMany([...new Set(members.map((member) => member.split("/")[0] as string))]);
  const listed = new Set(members);
  return [...jobs.values()].flatMap(({ record }) =>
    chargesOf(record).filter(({ clip, send }) => listed.has(`${clip}/${send}`)),
  );
}

async function archivedCharges(
  { ledger, storage, caches }: Context,
  after: string,
  count: number,
): Promise<ChargeView[]> {
  const found: ChargeView[] = [];
  for (const [day, files] of (await hasEndedJobs(ledger)) ? await billDays(storage) : []) {
    if (day < after.slice(0, day.length)) continue;
    const bills = await caches.bills(`${day} ${files.length}`, () => readBills(storage, files));
    const charges = inOrder(
      bills.flatMap(chargesOf).filter((charge) => charge.at.startsWith(day) && cursorOf(charge) > after),
    );
    while (charges.length > 0 && found.length < count) {
      const next = charges.splice(0, count);
      const back = await ledger.readMany(next.map(({ clip }) => clip));
      found.push(...next.filter(({ clip }) => !back.has(clip)));
    }
    if (found.length >= count) break;
  }
  return found;
}

/** Oldest first. Charges are kept on the jobs, and in storage once those have left Redis. */
export async function listCharges(
  context: Context,
  { from = "1970-01-01", to, cursor, limit }: z.output<typeof chargesRequest>,
): Promise<Page<ChargeView>> {
  const after = cursor && Date.parse(cursor.split(" ")[0] ?? "") ? cursor : isoTime(Date.parse(from));
  // In this order, so that a job which leaves Redis meanwhile is not missed.
  const both = [
    ...(await chargesInRedis(context, after, limit + 1)),
    ...(await archivedCharges(context, after, limit + 1)),
  ];
  const charges = inOrder(both).filter(({ at }) => !to || at.slice(0, to.length) <= to);
  const items = charges.slice(0, limit);
  return { items, next_cursor: charges.length > limit ? cursorOf(items.at(-1) as ChargeView) : null };
}

export async function spendTotals(
  context: Context,
  { by, ...period }: z.output<typeof totalsRequest>,
): Promise<TotalsView> {
  const groups = new Map<string, typeof NO_CHARGES>();
  let all = NO_CHARGES;
  for await (const charge of allPages((cursor) => listCharges(context, { ...period, cursor, limit: 1000 }))) {
    const values = by.map((field) => [field, field === "day" ? charge.at.slice(0, 10) : charge[field]]);
    const names = JSON.stringify(Object.fromEntries(values));
    groups.set(names, addCharge(groups.get(names) ?? NO_CHARGES, charge));
    all = addCharge(all, charge);
  }
  const { amount: total, confirmed, unconfirmed } = inUsd(all);
  const sorted = [...groups].sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    total,
    confirmed,
    unconfirmed,
    totals: sorted.map(([names, sums]) => ({ ...JSON.parse(names), ...inUsd(sums) })),
  };
}
