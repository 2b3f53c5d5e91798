import type { Micros } from "../base/money.ts";
import type { BudgetRaise } from "../evidence/catalog-files.ts";
import { budgetField, keys, monthOf } from "./keys.ts";
import type { Ledger } from "./ledger.ts";

export interface Budget {
  month: string;
  /** The newest plan's. */
  planned: Micros;
  limit: Micros;
  /** Spent, or reserved for sends whose end is not known. */
  committed: Micros;
}

export async function budgetOf(ledger: Ledger, catalog: string, now: number): Promise<Budget> {
  const month = monthOf(now);
  const [[plan, raised], committed] = await Promise.all([
    ledger.redis.hmget(ledger.key(keys.budget(catalog)), "plan", month),
    ledger.redis.hget(ledger.key(keys.committed), budgetField(catalog, now)),
  ]);
  const planned = Number(plan ?? 0);
  const raise: BudgetRaise | undefined = raised ? JSON.parse(raised) : undefined;
  return { month, planned, limit: raise?.from === planned ? raise.amount : planned, committed: Number(committed ?? 0) };
}

export async function recordRaise(ledger: Ledger, catalog: string, raise: BudgetRaise): Promise<void> {
  await ledger.redis.hset(ledger.key(keys.budget(catalog)), raise.month, JSON.stringify(raise));
}

export function catalogNames(ledger: Ledger): Promise<string[]> {
  return ledger.redis.hvals(ledger.key(keys.catalogs));
}
