import { catalogId } from "../../lifecycle/catalogs/catalog.ts";
import { STATES } from "../../lifecycle/states.ts";
import { catalogNames } from "../budget.ts";
import { keys } from "../keys.ts";
import type { Ledger } from "../ledger.ts";

/** `KEY FIELD` for a counter, and `KEY size` for an index. */
export type Tally = Map<string, number>;

/** The counters and index sizes that Redis holds, under the keys in `held`, with the entry that they are as of. */
export async function readTallies(ledger: Ledger) {
  const catalogs = (await catalogNames(ledger)).map(catalogId);
  const hashes = [keys.committed, keys.providerSpend, keys.causes, ...catalogs.map(keys.counts)];
  const indexes = [
    ...STATES.map(keys.state),
    ...catalogs.map(keys.jobsOf),
    keys.unused("free"),
    keys.unused("paid"),
    keys.charges,
    keys.awaitingApproval,
    keys.stale,
    keys.unknownSends,
  ];
  const transaction = ledger.redis.multi().xrevrange(ledger.key(keys.stream), "+", "-", "COUNT", 1);
  for (const key of hashes) transaction.hgetall(ledger.key(key));
  for (const key of indexes) transaction.zcard(ledger.key(key));
  const [last, ...values] = ((await transaction.exec()) ?? []).map(([, value]) => value);

  const held = new Set([...hashes, ...indexes]);
  const tally: Tally = new Map();
  hashes.forEach((key, index) => {
    for (const [field, count] of Object.entries(values[index] as object)) tally.set(`${key} ${field}`, Number(count));
  });
  for (const [index, key] of indexes.entries()) tally.set(`${key} size`, values[hashes.length + index] as number);
  return { asOf: (last as [string][])[0]?.[0], held, tally };
}
