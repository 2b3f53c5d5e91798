import pLimit from "p-limit";
import { type Budget, budgetOf } from "../ledger/budget.ts";
import { oldestIn } from "../ledger/indexes.ts";
import { keys } from "../ledger/keys.ts";
import type { Ledger, Stored } from "../ledger/ledger.ts";
import { type Clip, moveTo } from "../lifecycle/job.ts";
import { letGo } from "../lifecycle/resume.ts";
import { nextRoute } from "../lifecycle/sends.ts";
import { record } from "../runtime/advance.ts";
import { type Context, clockOf, perContext } from "../runtime/context.ts";

/** The first clips held for budget that fit in what is left of it, less `promised`. */
export async function affordableClips(ledger: Ledger, catalog: string, promised = 0): Promise<Stored<Clip>[]> {
  const ids = await oldestIn(ledger, keys.overBudget(catalog));
  if (ids.length === 0) return [];
  const { limit, committed } = await budgetOf(ledger, catalog, ledger.now());
  let room = limit - committed - promised;
  return [...(await ledger.readMany<Clip>(ids)).values()].filter(({ record: clip }) => {
    const { amount } = nextRoute(clip);
    if (clip.hold !== "budget" || amount > room) return false;
    room -= amount;
    return true;
  });
}

const holding = perContext(() => pLimit(1));

/** Holds a batch of a backlog at once, so that a large import over its budget does not pass through the queue clip by clip. */
export function holdBacklog(context: Context, backlog: string, { limit, committed }: Budget): Promise<unknown> {
  const { ledger } = context;
  return holding(context)(async () => {
    const waiting = await ledger.readMany<Clip>(await oldestIn(ledger, backlog));
    const changes = [...waiting.values()]
      .filter(
        ({ record: clip }) =>
          clip.state === "ready" && !clip.catalogs && nextRoute(clip).amount > Math.max(0, limit - committed),
      )
      .map((from) => ({ from, to: moveTo(from.record, "held", ledger.now(), { hold: "budget" }), event: "held" }));
    return record(context, changes);
  });
}

/** Lets held clips go after a raise, a refund or the turn of the month. Each still has to reserve its price. */
export async function releaseAffordable(context: Context, catalog: string): Promise<void> {
  for (let promised = 0; ; ) {
    const clips = await affordableClips(context.ledger, catalog, promised);
    if (clips.length === 0) return;
    const changes = clips.map((from) => ({ from, to: letGo(from.record, clockOf(context)), event: "released" }));
    if ((await record(context, changes)) === "conflict") continue;
    promised += clips.reduce((sum, { record: clip }) => sum + nextRoute(clip).amount, 0);
  }
}
