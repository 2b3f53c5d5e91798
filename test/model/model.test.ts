import fc from "fast-check";
import { expect, onTestFinished, vi } from "vitest";
import * as guard from "../../src/purchase/may-send.ts";
import { test } from "../support/site-test.ts";
import { scenarios } from "./moves.ts";
import { play } from "./play.ts";
import { runOptions, STILL_SITE } from "./world.ts";

const { timeout, ...options } = runOptions(15);

test("under any interleaving, faults and decisions, every promise holds", { timeout }, async ({ open }) => {
  const site = await open(STILL_SITE);
  await fc.assert(
    fc.asyncProperty(scenarios, (scenario) => play(site, scenario)),
    options,
  );
});

/** Plays seed 1's scenarios until one breaks a promise, and says how. `from` skips those known to break none. */
async function firstBreach(site, { from = 0, storageWith = undefined }) {
  const property = fc.asyncProperty(scenarios, (scenario) => play(site, scenario, storageWith));
  const details = await fc.check(property, { seed: 1, path: `${from}`, numRuns: 100, endOnFailure: true });
  return details.errorInstance?.message;
}

test("the model finds a double charge when the intent check is removed", async ({ open }) => {
  const unchecked = (storage) => ({
    ...storage,
    create: async (key, ...rest) => (await storage.create(key, ...rest)) || key.includes(".intent."),
  });
  expect(await firstBreach(await open(STILL_SITE), { storageWith: unchecked })).toMatch(/^double charges/);
});

test("the model finds a second charge for an old generation when maySend is removed", async ({ open }) => {
  const spy = vi.spyOn(guard, "maySend").mockReturnValue(true);
  onTestFinished(() => spy.mockRestore());
  expect(await firstBreach(await open(STILL_SITE), { from: 65 })).toMatch(
    /^double charges .*generation 2, .*generation 1/,
  );
});
