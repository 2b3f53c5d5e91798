import { ReplyError } from "ioredis";
import { messageOf, Refusal } from "../../base/errors.ts";
import type { Ledger } from "../ledger.ts";
import { isRedisOutage } from "./connection.ts";
import { redisInfo } from "./server.ts";

const NOT_SERVERLESS = "ElastiCache Serverless is reported to refuse this; use a cache with nodes there.";

/** In the order in which they are reported, since a Redis without scripts fails the next two as well. */
const NEEDS: { what: string; advice: string; attempt(ledger: Ledger): Promise<unknown> }[] = [
  {
    what: "Lua scripts, which make every write",
    advice: "Allow its user EVAL and EVALSHA on all keys.",
    attempt: (ledger) => ledger.run("probe", "nothing"),
  },
  {
    what: "TIME inside a script, which gives all workers one clock",
    advice: NOT_SERVERLESS,
    attempt: (ledger) => ledger.run("probe", "time"),
  },
  {
    what: "a script's use of keys that it has not declared, which the ledger and the queues need",
    advice: NOT_SERVERLESS,
    attempt: (ledger) => ledger.run("probe", "undeclared"),
  },
  {
    what: "INFO, which shows a restart or a failover",
    advice: "Allow its user that command.",
    attempt: (ledger) => redisInfo(ledger, "server"),
  },
];

/** Refuses a Redis that forbids something we need. An outage is left to the commands that follow. */
export async function assertRedisFits(ledger: Ledger): Promise<void> {
  const results = await Promise.allSettled(NEEDS.map(({ attempt }) => attempt(ledger)));
  for (const [index, { what, advice }] of NEEDS.entries()) {
    const result = results[index];
    if (result?.status !== "rejected" || !(result.reason instanceof ReplyError) || isRedisOutage(result.reason))
      continue;
    throw new Refusal(
      `reelqueue cannot run on this Redis: it refuses ${what}. ${advice} Redis said: ${messageOf(result.reason)}`,
    );
  }
}
