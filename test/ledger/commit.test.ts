import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { keys } from "../../src/ledger/keys.ts";
import { Ledger, LedgerLost } from "../../src/ledger/ledger.ts";
import { moveTo, newJob } from "../../src/lifecycle/job.ts";
import { startRedis } from "../support/redis.ts";

let redis;
let prefixes = 0;
beforeAll(async () => {
  redis = await startRedis({ args: ["--appendonly", "no"] });
});
afterAll(() => redis.stop());

const jobOf = (id) => ({
  ...newJob({ kind: "video", id, catalog: "spring", product: "P1", owner: "import", spec: {} }, 0),
  imports: ["import"],
});
const create = (id, fields = {}) => ({ from: undefined, to: { ...jobOf(id), ...fields }, event: "created" });
const cancel = (from) => ({ from, to: moveTo(from.record, "cancelled", 1), event: "cancel" });

/** A ready ledger that holds the job "a". */
async function openLedger() {
  const ledger = new Ledger(redis.client, `commit${++prefixes}`);
  await redis.client.hset(ledger.key(keys.meta), "epoch", 1, "status", "ready");
  const [a] = await ledger.commit([create("a")]);
  async function contents() {
    const names = (await redis.client.keys(ledger.key("*"))).sort();
    return Promise.all(names.map(async (name) => [name, (await redis.client.dumpBuffer(name)).toString("hex")]));
  }
  /** Tries a write, checks that no key has changed by it, and gives its answer or its error. */
  async function refused(write) {
    const before = await contents();
    const answer = await write().catch((error) => error);
    expect(await contents()).toEqual(before);
    return answer;
  }
  return { ledger, a, refused };
}

/** Has the ledger's commits pass through `edit`, which gets the request that commit.lua would and the way to send one. */
function intercept(ledger, edit) {
  const { run } = ledger;
  ledger.run = (name, request, ...rest) =>
    name === "commit"
      ? edit(JSON.parse(request), (edited) => run(name, JSON.stringify(edited), ...rest))
      : run(name, request, ...rest);
}

test("writes the record, its entry, its indexes and its counts together", async () => {
  const { ledger, a } = await openLedger();
  const [written] = await ledger.commit([cancel(a)]);
  expect(await ledger.read("a")).toMatchObject({ record: { state: "cancelled" }, token: written.token, revision: 2 });
  const [[entry, fields]] = await redis.client.xrevrange(ledger.key(keys.stream), "+", "-", "COUNT", 1);
  expect([entry, fields.slice(2, 6)]).toEqual([written.entry, ["record", "a", "previous", a.entry]]);
  expect(await redis.client.zrange(ledger.key(keys.state("cancelled")), 0, -1)).toEqual(["a"]);
  expect(await redis.client.zcard(ledger.key(keys.state("held")))).toBe(0);
  expect(await redis.client.hgetall(ledger.key(keys.counts("import")))).toEqual({
    "video:held": "0",
    "video:cancelled": "1",
  });
});

test("writes more jobs of one product than one Redis command can take", async () => {
  const { ledger } = await openLedger();
  await ledger.commit(Array.from({ length: 9000 }, (_, index) => create(`job${index}`)));
  expect(await redis.client.zcard(ledger.key(keys.jobsOfProduct("P1")))).toBe(9001);
  expect(await redis.client.hget(ledger.key(keys.counts("import")), "video:held")).toBe("9001");
});

test("a call that is sent again after a lost reply writes once, and gets the same answer", async () => {
  const { ledger, a, refused } = await openLedger();
  intercept(ledger, async (request, send) => {
    const first = await send(request);
    expect(await refused(() => send(request))).toEqual(first);
    return first;
  });
  expect(await ledger.commit([cancel(a), create("b")])).toHaveLength(2);
});

describe("writes nothing at all", () => {
  test("when a record has changed, exists already, or was only read and has changed", async () => {
    const { ledger, a, refused } = await openLedger();
    await ledger.commit([cancel(a)]);
    expect(await refused(() => ledger.commit([create("b"), cancel(a)]))).toBe("conflict");
    expect(await refused(() => ledger.commit([create("b"), create("a")]))).toBe("conflict");
    expect(await refused(() => ledger.commit([create("b")], { unchanged: [a] }))).toBe("conflict");
  });

  test.for(["atlas", "storage"])("for a send while %s is paused", async (paused) => {
    const { ledger, a, refused } = await openLedger();
    await redis.client.hset(ledger.key(keys.pauses), paused, "{}");
    const reserve = { provider: "atlas", ceilings: [] };
    expect(await refused(() => ledger.commit([cancel(a)], { reserve }))).toBe("paused");
  });

  test("for a send while a counter is above its ceiling, which it may reach", async () => {
    const { ledger, a, refused } = await openLedger();
    await redis.client.hset(ledger.key("counter"), "field", 600);
    const send = (most) =>
      ledger.commit([cancel(a)], { reserve: { provider: "atlas", ceilings: [[most, "counter", "field"]] } });
    expect(await refused(() => send(599))).toBe("over_ceiling");
    expect(await send(600)).toHaveLength(1);
  });

  test("while the ledger is being rebuilt, except for its rebuilder", async () => {
    const { ledger, a, refused } = await openLedger();
    await redis.client.hset(ledger.key(keys.meta), "epoch", 2, "status", "rebuilding");
    expect(await refused(() => ledger.commit([cancel(a)]))).toBeInstanceOf(LedgerLost);
    expect(await refused(() => ledger.forRebuild(1).commit([cancel(a)]))).toBeInstanceOf(LedgerLost);
    expect(await ledger.forRebuild(2).commit([cancel(a)])).toHaveLength(1);
  });

  test("once the caller's last entry is gone, and then marks the ledger lost", async () => {
    const { ledger, a } = await openLedger();
    await redis.client.xdel(ledger.key(keys.stream), a.entry);
    await expect(ledger.commit([create("b")])).rejects.toThrow(LedgerLost);
    expect([await ledger.read("b"), await redis.client.hget(ledger.key(keys.meta), "status")]).toEqual([
      undefined,
      "lost",
    ]);
  });

  test("when an index has the wrong type", async () => {
    const { ledger, a, refused } = await openLedger();
    await redis.client.set(ledger.key(keys.state("cancelled")), "text");
    expect((await refused(() => ledger.commit([cancel(a)]))).message).toMatch(/is not a zset/);
  });

  test("when a command has more arguments than Lua can pass", async () => {
    const { ledger, a, refused } = await openLedger();
    intercept(ledger, (request, send) => send({ ...request, commands: [["SADD", "wide", ...Array(9000).fill("x")]] }));
    expect((await refused(() => ledger.commit([cancel(a)]))).message).toMatch(/too many arguments/);
  });

  test("when a number is not whole, or the table has no such move", async () => {
    const { ledger, a, refused } = await openLedger();
    expect((await refused(() => ledger.commit([create("b", { dueAt: Number.NaN })]))).message).toMatch(/cannot count/);
    const approved = { from: a, to: moveTo(a.record, "complete", 1), event: "approve" };
    expect((await refused(() => ledger.commit([approved]))).message).toBe(
      "a cannot go from held to complete by approve.",
    );
  });
});
