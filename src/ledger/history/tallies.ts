import { STATES } from "../../lifecycle/states.ts";
import { keys } from "../keys.ts";
import type { Ledger } from "../ledger.ts";

/** `KEY FIELD` for a counter, and `KEY size` for an index. */
export type Tally = Map<string, number>;

/** The counters and index sizes that Redis holds, under the keys in `held`, with the entry that they are as of. */
export async function readTallies(ledger: Ledger) {
  const live = await ledger.redis.smembers(ledger.key(keys.liveImports));
  const hashes = [keys.committed, keys.providerSpend, keys.causes, ...live.map(keys.counts)];
  const indexes = [
    ...STATES.map(keys.state),
    ...live.map(keys.jobsOfImport),
    keys.charges,
    keys.awaitingApproval,
    keys.unknownSends,
  ];
  const transaction = ledger.redis
    .multi()
    .xrevrange(ledger.key(keys.stream), "+", "-", "COUNT", 1)
    .smembers(ledger.key(keys.liveImports));
  for (const key of hashes) transaction.hgetall(ledger.key(key));
  for (const key of indexes) transaction.zcard(ledger.key(key));
  const [last, stillLive, ...values] = ((await transaction.exec()) ?? []).map(([, value]) => value);

  const ended = live.filter((id) => !(stillLive as string[]).includes(id));
  const held = new Set([...hashes, ...indexes].filter((key) => !ended.some((id) => key.endsWith(id))));
  const tally: Tally = new Map();
  hashes.forEach((key, index) => {
    for (const [field, count] of Object.entries(values[index] as object)) tally.set(`${key} ${field}`, Number(count));
  });
  for (const [index, key] of indexes.entries()) tally.set(`${key} size`, values[hashes.length + index] as number);
  return { asOf: (last as [string][])[0]?.[0], held, tally };
}
