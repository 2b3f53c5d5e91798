import fc from "fast-check";
import { CHAIN_SIM } from "../support/chains.ts";
import { test } from "../support/site-test.ts";
import { chainScenarios, playChain } from "./chains.ts";
import { runOptions, STILL_SITE } from "./world.ts";

const { timeout, ...options } = runOptions(6);

test("under any interleaving, a chain buys only what people were told, and ends whole", { timeout }, async ({
  open,
}) => {
  const site = await open({ ...STILL_SITE, sim: CHAIN_SIM });
  await fc.assert(
    fc.asyncProperty(chainScenarios, (scenario) => playChain(site, scenario)),
    options,
  );
});
