import { idRangeOf, type Kind } from "../../lifecycle/kinds.ts";
import { STATES, type State } from "../../lifecycle/states.ts";
import { keys } from "../keys.ts";
import { BATCH, type Ledger, type Stored } from "../ledger.ts";

/* Pages of jobs, imports and charges. */

/** The first `count` ids after `cursor` in any of the indexes. One transaction, so a job that moves is not missed. */
export async function pageOfAny(ledger: Ledger, indexes: string[], cursor: string | undefined, count: number) {
  const pages = ledger.redis.multi();
  for (const index of indexes)
    pages.zrangebylex(ledger.key(index), cursor ? `(${cursor}` : "-", "+", "LIMIT", 0, count);
  return ((await pages.exec()) ?? [])
    .flatMap(([, ids]) => ids as string[])
    .sort()
    .slice(0, count);
}

/** Up to `count` jobs whose ids start with the prefix. */
export async function idsStartingWith(ledger: Ledger, prefix: string, count: number): Promise<string[]> {
  const inState = (state: State) =>
    ledger.redis.zrangebylex(ledger.key(keys.state(state)), `[${prefix}`, `(${prefix}g`, "LIMIT", 0, count);
  return (await Promise.all(STATES.map(inState))).flat().slice(0, count);
}

/** The jobs of some indexes, or all, a batch at a time in the order of their ids. */
export async function* jobBatches(ledger: Ledger, indexes = STATES.map(keys.state)): AsyncGenerator<Stored[]> {
  for (let ids: string[] = []; ; ) {
    ids = await pageOfAny(ledger, indexes, ids.at(-1), BATCH);
    if (ids.length === 0) return;
    yield [...(await ledger.readEach(ids)).values()];
  }
}

/** The states that jobs of the kind are in, with how many. */
export async function countByState(ledger: Ledger, kind: Kind): Promise<Partial<Record<State, number>>> {
  const [after, before] = idRangeOf(kind);
  const count = (state: State) => ledger.redis.zlexcount(ledger.key(keys.state(state)), `(${after}`, `(${before}`);
  const counts = await Promise.all(STATES.map(async (state) => [state, await count(state)] as const));
  return Object.fromEntries(counts.filter(([, jobs]) => jobs > 0));
}

/** The ids of up to `count` imports after the one that `cursor` names, newest first. */
export async function pageOfImports(
  ledger: Ledger,
  catalog: string | undefined,
  cursor: string | undefined,
  count: number,
) {
  const index = ledger.key(catalog ? keys.importsOfCatalog(catalog) : keys.imports);
  const place = cursor ? await ledger.redis.zrevrank(index, cursor) : -1;
  return place === null ? [] : ledger.redis.zrevrange(index, place + 1, place + count);
}

/** Up to `count` charges as `JOB/SEND`, oldest first, from the time `from` on. Of that time, only those behind `after`. */
export async function pageOfCharges(ledger: Ledger, from: number, after: string, count: number): Promise<string[]> {
  const index = ledger.key(keys.charges);
  const [atOnce, later] = await Promise.all([
    ledger.redis.zrangebyscore(index, from, from),
    ledger.redis.zrangebyscore(index, `(${from}`, "+inf", "LIMIT", 0, count),
  ]);
  return [...atOnce.filter((charge) => charge > after), ...later].slice(0, count);
}
