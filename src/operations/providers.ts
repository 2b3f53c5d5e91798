import { NotFound } from "../base/errors.ts";
import { toUsd } from "../base/money.ts";
import { type Pause, storePause } from "../evidence/installation-files.ts";
import { lanesOf } from "../ledger/indexes/bookkeeping.ts";
import { readCounters, seatsInUse } from "../ledger/indexes/reading.ts";
import { liftPause, readPauses, setPause } from "../ledger/installation/pauses.ts";
import { keys } from "../ledger/keys.ts";
import { PROVIDER_NAMES } from "../plan/plan.ts";
import type { Context } from "../runtime/context.ts";
import { feedLane } from "../runtime/wake.ts";
import { isoTime, type ProviderView } from "./views.ts";

export async function providerViews({ ledger }: Context): Promise<ProviderView[]> {
  const [pauses, spent] = await Promise.all([readPauses(ledger), readCounters(ledger, keys.providerSpend)]);
  return Promise.all(
    PROVIDER_NAMES.map(async (name) => {
      const pause = pauses[name];
      const seats = await Promise.all(lanesOf(name).map((lane) => seatsInUse(ledger, lane)));
      return {
        name,
        in_flight: seats.reduce((sum, taken) => sum + taken, 0),
        spent: toUsd(spent[name] ?? 0),
        paused: pause
          ? { cause: pause.cause, reason: pause.message, since: isoTime(pause.since), by: pause.by ?? null }
          : null,
      };
    }),
  );
}

export function pauseBy(by: string, since: number): Pause {
  return { cause: "person", message: `${by} paused it.`, since, by };
}

/** Stops or restarts a provider's submits. Tasks that it has accepted are still collected. */
export async function setPaused(
  context: Context,
  by: string,
  provider: string,
  paused: boolean,
): Promise<ProviderView> {
  const { ledger, storage } = context;
  if (!PROVIDER_NAMES.some((name) => name === provider)) {
    throw new NotFound(`There is no provider ${provider.slice(0, 80)}. There are ${PROVIDER_NAMES.join(", ")}.`);
  }
  const pause = paused ? pauseBy(by, ledger.now()) : undefined;
  await storePause(storage, provider, pause);
  await (pause ? setPause(ledger, provider, pause) : liftPause(ledger, provider));
  await Promise.all(lanesOf(provider).map((lane) => feedLane(context, lane)));
  return (await providerViews(context)).find(({ name }) => name === provider) as ProviderView;
}
