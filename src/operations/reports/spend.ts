import type { z } from "zod";
import { toUsd } from "../../base/money.ts";
import { pageOfCharges } from "../../ledger/listings.ts";
import type { Job } from "../../lifecycle/job.ts";
import { amountOf, isCharge, isPossibleDuplicate, sendsOf } from "../../lifecycle/sends.ts";
import type { Context } from "../../runtime/context.ts";
import type { chargesRequest, totalsRequest } from "../requests.ts";
import { type ChargeView, isoTime, type Page, type TotalsView } from "../views.ts";
import { addCharge, inUsd, NO_CHARGES } from "./sums.ts";

const DAY_MS = 86_400_000;

/** Every send of the clip that may have been charged. An unknown one is listed, since it may be on the invoice. */
export function chargesOf(clip: Job): ChargeView[] {
  return sendsOf(clip).flatMap((send) => {
    if (!isCharge(send)) return [];
    return {
      at: isoTime(send.at),
      clip: clip.id,
      send: send.number,
      provider: send.provider,
      model: send.model,
      task_id: send.task ?? null,
      catalog: send.catalog,
      product_id: clip.product,
      import: send.payer,
      outcome: send.outcome,
      amount: toUsd(amountOf(send)),
      refunded: send.refunded ? toUsd(send.amount) : 0,
      basis: send.cost === undefined || send.refunded ? (send.basis as "quoted" | "assumed") : "reported",
      possible_duplicate: isPossibleDuplicate(clip, send),
    };
  });
}

/** Oldest first. Charges are kept on the clips, so trimming the ledger drops none. */
export async function listCharges(
  { ledger }: Context,
  { from, to, cursor, limit }: z.output<typeof chargesRequest>,
): Promise<Page<ChargeView>> {
  const period = { from: from ? Date.parse(from) : 0, until: to ? Date.parse(to) + DAY_MS : undefined };
  const { charges: members, hasMore } = await pageOfCharges(ledger, { ...period, cursor }, limit);
  const clips = await ledger.readMany(members.map((member) => member.split("/")[0] as string));
  const items = members.flatMap((member) => {
    const [id = "", number] = member.split("/");
    const clip = clips.get(id)?.record;
    return clip ? chargesOf(clip).filter(({ send }) => send === Number(number)) : [];
  });
  return { items, next_cursor: hasMore ? (members.at(-1) as string) : null };
}

export async function spendTotals(
  context: Context,
  { by, ...period }: z.output<typeof totalsRequest>,
): Promise<TotalsView> {
  const groups = new Map<string, typeof NO_CHARGES>();
  let all = NO_CHARGES;
  let cursor: string | undefined;
  do {
    const page = await listCharges(context, { ...period, cursor, limit: 1000 });
    for (const charge of page.items) {
      const names = JSON.stringify(
        Object.fromEntries(by.map((field) => [field, field === "day" ? charge.at.slice(0, 10) : charge[field]])),
      );
      groups.set(names, addCharge(groups.get(names) ?? NO_CHARGES, charge));
      all = addCharge(all, charge);
    }
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  const { amount: total, confirmed, unconfirmed } = inUsd(all);
  const sorted = [...groups].sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    total,
    confirmed,
    unconfirmed,
    totals: sorted.map(([names, sums]) => ({ ...JSON.parse(names), ...inUsd(sums) })),
  };
}
