import { randomUUID } from "node:crypto";
import type { Storage } from "./storage.ts";

/** Few, since this runs at start-up and SeaweedFS makes the losers of a race wait for seconds. */
const RACERS = 3;

/** Whether only one writer can create a key. Some S3 servers accept `If-None-Match` and ignore it. */
export async function honoursExclusiveCreate(storage: Storage): Promise<boolean> {
  return (await hasOneWinner(storage, inTurn)) && (await hasOneWinner(storage, atOnce));
}

type Contest = (create: (nonce: Buffer) => Promise<boolean>, nonces: Buffer[]) => Promise<boolean[]>;

const inTurn: Contest = async (create, nonces) => {
  const outcomes = [];
  for (const nonce of nonces.slice(0, 2)) outcomes.push(await create(nonce));
  return outcomes;
};

const atOnce: Contest = async (create, nonces) => {
  const creates = nonces.map(create);
  // A straggler must not write the key again after it has been cleared away.
  await Promise.allSettled(creates);
  return Promise.all(creates);
};

async function hasOneWinner(storage: Storage, contest: Contest): Promise<boolean> {
  const key = `probes/${randomUUID()}`;
  const nonces = Array.from({ length: RACERS }, () => Buffer.from(randomUUID()));
  try {
    const outcomes = await contest((nonce) => storage.create(key, nonce), nonces);
    const [winner, ...others] = nonces.filter((_, index) => outcomes[index]);
    const stored = await storage.read(key);
    return winner !== undefined && others.length === 0 && stored?.equals(winner) === true;
  } finally {
    // A probe left behind is harmless, and a key that may not delete is a sound set-up.
    await storage.remove(key).catch(() => {});
  }
}
