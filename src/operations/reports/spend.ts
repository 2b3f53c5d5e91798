import type { z } from "zod";
import { toMicros, toUsd } from "../../base/money.ts";
import { keys } from "../../ledger/keys.ts";
import type { Clip } from "../../lifecycle/job.ts";
import { amountOf, isPossibleDuplicate, neverCharged } from "../../lifecycle/sends.ts";
import type { Context } from "../../runtime/context.ts";
import type { chargesRequest, totalsRequest } from "../requests.ts";
import { type ChargeView, isoTime, type Page, type TotalsView } from "../views.ts";

const DAY_MS = 86_400_000;

/** Every send of the clip that may have been charged. An unknown one is listed, since it may be on the invoice. */
export function chargesOf(clip: Clip): ChargeView[] {
  return (clip.sends ?? []).flatMap((send) => {
    if (neverCharged(send) || send.outcome === "pending" || send.basis === "free") return [];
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
      basis: send.cost === undefined || send.refunded ? send.basis : "reported",
      possible_duplicate: isPossibleDuplicate(clip, send),
    };
  });
}

/** Oldest first. Charges are kept on the clips, so trimming the ledger drops none. */
export async function listCharges(
  { ledger }: Context,
  { from, to, cursor, limit }: z.output<typeof chargesRequest>,
): Promise<Page<ChargeView>> {
  const index = ledger.key(keys.charges);
  const resumesAt = cursor ? await ledger.redis.zrank(index, cursor) : null;
  const start =
    resumesAt === null ? await ledger.redis.zcount(index, "-inf", `(${from ? Date.parse(from) : 0}`) : resumesAt + 1;
  const end = await ledger.redis.zcount(index, "-inf", to ? `(${Date.parse(to) + DAY_MS}` : "+inf");
  const members =
    start < end ? await ledger.redis.zrange(index, String(start), String(Math.min(start + limit, end) - 1)) : [];
  const clips = await ledger.readMany<Clip>(members.map((member) => member.split("/")[0] as string));
  const items = members.flatMap((member) => {
    const [id = "", number] = member.split("/");
    const clip = clips.get(id)?.record;
    return clip ? chargesOf(clip).filter(({ send }) => send === Number(number)) : [];
  });
  return { items, next_cursor: start + limit < end ? (members.at(-1) as string) : null };
}

export async function spendTotals(
  context: Context,
  { by, ...period }: z.output<typeof totalsRequest>,
): Promise<TotalsView> {
  const groups = new Map<string, TotalsView["totals"][number]>();
  let total = 0;
  let cursor: string | undefined;
  do {
    const page = await listCharges(context, { ...period, cursor, limit: 1000 });
    for (const charge of page.items) {
      const names = Object.fromEntries(
        by.map((field) => [field, field === "day" ? charge.at.slice(0, 10) : charge[field]]),
      );
      const key = JSON.stringify(names);
      const group = groups.get(key) ?? { ...names, charges: 0, amount: 0, refunded: 0 };
      groups.set(key, group);
      group.charges++;
      group.amount += toMicros(charge.amount);
      group.refunded += toMicros(charge.refunded);
      total += toMicros(charge.amount);
    }
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  const sorted = [...groups].sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    total: toUsd(total),
    totals: sorted.map(([, group]) => ({ ...group, amount: toUsd(group.amount), refunded: toUsd(group.refunded) })),
  };
}
