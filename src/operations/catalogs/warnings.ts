import { formatUsd, type Micros, toMicros, toUsd } from "../../base/money.ts";
import { budgetOf } from "../../ledger/budget.ts";
import { readPauses } from "../../ledger/installation/pauses.ts";
import { liveWorkers } from "../../ledger/installation/presence.ts";
import type { Plan } from "../../plan/plan.ts";
import { keyVariableOf } from "../../providers/registry.ts";
import type { Context } from "../../runtime/context.ts";
import { providersOf } from "../preparation/routes.ts";

/** The workers' keys are the ones that count. While none runs, this process stands for them. */
export async function missingKeyOf({ ledger, providers }: Context, provider: string): Promise<string | undefined> {
  const submitters = (await liveWorkers(ledger)).filter(({ queues }) => queues.includes("submit"));
  const isMissing =
    submitters.length > 0
      ? submitters.some(({ lacksKeys }) => lacksKeys?.includes(provider))
      : providers.missingKey(provider);
  return isMissing ? keyVariableOf(provider) : undefined;
}

/** What would hold up the purchases of an import that is estimated at `cost`. */
export async function warningsFor(context: Context, plan: Plan, cost: Micros): Promise<string[]> {
  if (cost === 0) return [];
  const { ledger } = context;
  const [budget, pauses] = await Promise.all([budgetOf(ledger, plan.catalog, ledger.now()), readPauses(ledger)]);
  const planned = toMicros(plan.budget ?? 0);
  const left = Math.max(0, (planned === budget.planned ? budget.limit : planned) - budget.committed);
  const usd = (amount: Micros) => formatUsd(toUsd(amount));
  const warnings =
    cost > left
      ? [
          `The budget is too small: ${usd(left)} is left this month, and this needs ${usd(cost)}. The rest would be held.`,
        ]
      : [];
  for (const provider of providersOf(plan)) {
    const variable = await missingKeyOf(context, provider);
    if (variable) warnings.push(`There is no key for ${provider}. Nothing is bought there until ${variable} is set.`);
    else if (pauses[provider]) warnings.push(`${provider} is paused: ${pauses[provider].message}`);
  }
  return warnings;
}
