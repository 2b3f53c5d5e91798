// What counts as charged, where that is a provider's own rule.
import { describe, expect, onTestFinished, test } from "vitest";
import { createHttpClient } from "../../src/net/http-client.ts";
import { Account } from "../../src/providers/account.ts";
import { runway } from "../../src/providers/adapters/runway.ts";
import { faultOf, jpeg, setUp } from "./harness.ts";

test.each([
  [["USD"], 840_000, { cash_usd: 0.84 }],
  [["USD", "USD"], 1_680_000, { cash_usd: 1.68 }],
  [["CNY"], undefined, { cash_cny: 0.84 }],
  [["USD", "CNY"], undefined, { cash_usd: 0.84, cash_cny: 0.84 }],
  [["unit", "USD"], undefined, { unit: 3, cash_usd: 0.84 }],
])("a Kling task that is paid with %j costs %s micros", async (paysWith, cost, usage) => {
  const { submit, poll } = await setUp("kling", { paysWith, price: 0.84 });
  const status = await poll((await submit()).task);
  expect([status.cost, status.usage]).toEqual([cost, usage]);
});

describe("Replicate", () => {
  test.each([
    ["official", "fail", true],
    ["official", "cancelled", false],
    ["community", "fail", false],
    ["community", "fail_5xx", true],
    ["private", "fail", false],
    ["private", "fail_5xx", false],
    ["deployment", "fail", false],
  ])("%s, ending in %s: refunded is %s", async (hosting, fate, refunded) => {
    const { sim, submit, poll } = await setUp("replicate", { hosting });
    sim.doom(fate);
    expect(await poll((await submit()).task)).toMatchObject({ phase: "failed", refunded });
    expect(sim.tasks[0].refunded).toBe(refunded);
  });

  test("asks again while the model cannot be read, and counts a run of a model that is gone as charged", async () => {
    const { sim, submit, poll } = await setUp("replicate");
    sim.doom("fail");
    const { task } = await submit();
    sim.fail("model", "error");
    expect(await faultOf(poll(task))).toMatchObject({ class: "network" });
    sim.fail("model", "not_found");
    expect(await poll(task)).toMatchObject({ phase: "failed", refunded: false });
  });
});

describe("Runway", () => {
  /** Submits with the simulator standing at Runway's own address, where `setUp` makes it a base URL. */
  async function submitDirectly({ sim, request }) {
    const http = createHttpClient({ allowHosts: [sim.env.REELQUEUE_ALLOW_HOSTS] });
    onTestFinished(() => http.close());
    const settings = { address: sim.url, key: sim.options.key, http, submitTimeoutMs: 5000 };
    const provider = runway.connect(new Account({ ...runway, address: sim.url }, settings));
    return (await provider.prepareClip(request, jpeg, "nonce")).send(() => {});
  }

  test.each([
    ["shed_502", { outcome: "refused", fault: { class: "network" } }, 0],
    ["shed_503", { outcome: "refused", fault: { class: "network" } }, 0],
    ["gateway_502", { outcome: "unknown" }, 1],
    ["gateway_503", { outcome: "unknown" }, 1],
    ["error_after", { outcome: "unknown" }, 1],
  ])("a submit that meets %s at its own address is %j", async (fault, outcome, charges) => {
    const { sim, request } = await setUp("runway");
    sim.fail("submit", fault);
    expect(await submitDirectly({ sim, request })).toMatchObject(outcome);
    expect(sim.charges).toBe(charges);
  });

  test("a 503 from a base URL is unknown, since a gateway there could have written it", async () => {
    const { sim, submit } = await setUp("runway");
    sim.fail("submit", "shed_503");
    expect(await submit()).toMatchObject({ outcome: "unknown" });
  });

  test.each([
    ["prompt_moderation", "moderation", true],
    ["moderation", "moderation", false],
    ["bad_params", "invalid_request", true],
  ])("a task that ends in %s is of class %s, and refunded is %s", async (fate, errorClass, refunded) => {
    const { sim, submit, poll } = await setUp("runway");
    sim.doom(fate);
    expect(await poll((await submit()).task)).toMatchObject({ fault: { class: errorClass }, refunded });
  });
});
