import type { Micros } from "../base/money.ts";
import type { BudgetRaise } from "../evidence/catalog-files.ts";
import { budgetField, keys, monthOf } from "./keys.ts";
import type { Ceiling, Ledger } from "./ledger.ts";

export interface Budget {
  catalog: string;
  month: string;
  /** The newest plan's, and the sequence of the import that changed it to this amount. */
  planned: Micros;
  setBy: number | undefined;
  /** The month's last raise, whether or not it still holds. */
  raise: BudgetRaise | undefined;
  limit: Micros;
  /** Spent, or reserved for sends whose end is not known. */
  committed: Micros;
  /** Kept for what the products that have been begun still need. */
  promised: Micros;
  /** Open sends that are yet to show their route's real price. */
  trials: number;
  /** Those, and the trials that have stalled without showing one. */
  unpriced: number;
  importedAt: number;
  /** Grows when the limit changes, or a send turns out dearer than was reserved. */
  revision: number;
}

export async function budgetOf(ledger: Ledger, catalog: string, now: number): Promise<Budget> {
  const month = monthOf(now);
  const fields = ["plan", "setBy", month, "trials", "unpriced", "importedAt", "revision", "promised"];
  const [[plan, setByText, raised, trials, unpriced, importedAt, revision, promised], committed] = await Promise.all([
    ledger.redis.hmget(ledger.key(keys.budget(catalog)), ...fields),
    ledger.redis.hget(ledger.key(keys.committed), budgetField(catalog, month)),
  ]);
  const [planned, setBy] = [Number(plan), Number(setByText) || undefined];
  const raise: BudgetRaise | undefined = raised ? JSON.parse(raised) : undefined;
  return {
    ...{ catalog, month, planned, setBy, raise },
    limit: raise?.from === planned && raise.budgetSetBy === setBy ? raise.amount : planned,
    committed: Number(committed),
    promised: Number(promised),
    trials: Number(trials),
    unpriced: Number(unpriced),
    importedAt: Number(importedAt),
    revision: Number(revision),
  };
}

/** What commit.lua must find for a reservation that was worked out from `budget` to stand. */
export function ceilingsOf(
  { catalog, month, revision }: Budget,
  most: Pick<Budget, "committed" | "trials" | "unpriced">,
): Ceiling[] {
  return [
    [revision, keys.budget(catalog), "revision"],
    [most.committed, keys.committed, budgetField(catalog, month)],
    [most.trials, keys.budget(catalog), "trials"],
    [most.unpriced, keys.budget(catalog), "unpriced"],
  ];
}

/** The same for a promise of `amount`. */
export function ceilingForPromise({ catalog, month, limit }: Budget, amount: Micros): Ceiling {
  return [limit - amount, keys.committed, budgetField(catalog, month), keys.budget(catalog), "promised"];
}

export async function recordRaise(ledger: Ledger, catalog: string, raise: BudgetRaise): Promise<void> {
  const key = ledger.key(keys.budget(catalog));
  await ledger.redis.hset(key, raise.month, JSON.stringify(raise));
  await ledger.redis.hincrby(key, "revision", 1);
}

export function catalogNames(ledger: Ledger): Promise<string[]> {
  return ledger.redis.hvals(ledger.key(keys.catalogs));
}

/** The last few prices that finished tasks showed for a price key, newest first. */
export async function priceReports(ledger: Ledger, priceKey: string): Promise<{ amount: Micros; at: number }[]> {
  const pairs = await ledger.redis.zrevrange(ledger.key(keys.prices(priceKey)), 0, -1, "WITHSCORES");
  return pairs.flatMap((amount, index) => (index % 2 ? [] : { amount: Number(amount), at: Number(pairs[index + 1]) }));
}

/** Books the provider's next submit, over all workers. Returns how long the caller must wait for it. */
export function bookSubmit(ledger: Ledger, provider: string, perSecond: number): Promise<number> {
  return ledger.run("pace", provider, 1000 / perSecond);
}
