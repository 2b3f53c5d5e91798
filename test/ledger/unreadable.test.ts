import { expect } from "vitest";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

test("a record that cannot be read stops its own job, and no other", async ({ open }) => {
  const site = await open();
  const { ledger } = site.context;
  const stop = await site.work({ queues: ["import", "validate"] });
  const { id } = await site.submit(4);
  await until(
    () => site.service.getImport(id),
    ({ phase }) => phase === "done",
  );
  await stop();
  const [broken, ...others] = (await site.jobs({ kind: "clip" })).map((job) => job.id);
  await site.redis.client.append(ledger.key(`record:${broken}`), "}");

  const reads = await Promise.allSettled([broken, ...others].map((one) => ledger.read(one)));
  expect(reads.map(({ status }) => status)).toEqual(["rejected", "fulfilled", "fulfilled", "fulfilled"]);
  expect(reads[0].reason.message).toContain(`The record ${broken} in Redis cannot be read`);

  // Without wake-ups, the others depend on the sweep.
  await site.context.queues.get("submit").drain();
  await site.work();
  await until(
    () => site.jobs({ kind: "clip", state: "complete" }),
    (clips) => clips.length === 3,
  );
  expect(site.sim.charges).toBe(3);
  expect((await site.service.audit({})).mismatches).toContainEqual({
    subject: broken,
    problem: expect.stringContaining("cannot be read"),
  });
});
