import { rm, writeFile } from "node:fs/promises";
import { describe, expect } from "vitest";
import { archiveSegment } from "../../src/ledger/history/archive.ts";
import { onlyClip } from "../drills/halting.ts";
import { expectEachPaidOnce } from "../support/promise.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

describe.concurrent("the books", () => {
  test("archived and trimmed history still shows, replays, and outlasts Redis", async ({ open }) => {
    const site = await open();
    const { ledger, storage } = site.context;
    const stop = await site.work();
    await site.make(1);
    await stop();
    const { timeline, attempts } = await onlyClip(site);
    await archiveSegment(ledger, storage, 0, 0);
    expect(await ledger.redis.xlen(ledger.key("ledger"))).toBe(1);
    expect(await onlyClip(site)).toMatchObject({ timeline, attempts });
    await expectEachPaidOnce(site, 1);

    await site.redis.client.flushall();
    await site.work();
    await until(
      () => site.service.overview(),
      ({ counts }) => counts.complete,
    );
    expect((await onlyClip(site)).timeline).toEqual(expect.arrayContaining(timeline));
    await expectEachPaidOnce(site, 1);
  });

  const recordKey = (site, clip) => site.context.ledger.key(`record:${clip.id}`);
  const pathOf = (clip) => new URL(clip.asset.uri);

  test.for([
    [
      "a changed record",
      /not what its ledger entries/,
      async (site, clip) =>
        site.redis.client.set(
          recordKey(site, clip),
          (await site.redis.client.get(recordKey(site, clip))).replace('"attempts":1', '"attempts":7'),
        ),
    ],
    ["a missing record", /record is missing/, (site, clip) => site.redis.client.del(recordKey(site, clip))],
    [
      "a wrong total",
      /Redis counts/,
      (site) => site.redis.client.hincrby(site.context.ledger.key("provider-spend"), "atlas", 1),
    ],
    ["a missing video", /is missing/, (_, clip) => rm(pathOf(clip))],
    ["a damaged video", /checksum/, (_, clip) => writeFile(pathOf(clip), Buffer.alloc(clip.asset.bytes))],
    ["a missing intent", /no intent/, (_, clip) => rm(new URL("send-1.intent.json", pathOf(clip)))],
    [
      "a stray dead letter",
      /dead-letter queue/,
      (site, clip) => site.context.queues.get("dead-letter").add("x", {}, { jobId: `dead-${clip.id}` }),
    ],
  ])("audit finds %s", async ([, problem, damage], { open }) => {
    const site = await open();
    const stop = await site.work();
    await site.make(1);
    await stop();
    await damage(site, await onlyClip(site));
    const { ok, mismatches } = await site.service.audit();
    expect(ok).toBe(false);
    expect(mismatches).toContainEqual(expect.objectContaining({ problem: expect.stringMatching(problem) }));
  });
});
