import { expect } from "vitest";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";
import { bareQueue } from "./bare.ts";

test("the baseline of the drills and benchmarks makes its videos through today's adapter", async ({ open }) => {
  const site = await open();
  const bare = bareQueue(site);
  bare.spawn();
  await bare.add(3);
  await until(bare.finished, (count) => count === 3);
  expect(Object.values(await bare.outputs()).sort()).toEqual(site.sim.tasks.map((task) => task.outputSha256).sort());
});
