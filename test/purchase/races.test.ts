import { expect } from "vitest";
import { HOUR, STILL_SITE, World } from "../model/world.ts";
import { MODELS, planOf } from "../support/inputs.ts";
import { test } from "../support/site-test.ts";

/** One clip that is ready, in a world whose workers move only when the test says so. */
async function oneClip(open, plan = planOf()) {
  const site = await open(STILL_SITE);
  const world = new World(site);
  site.onClose(() => world.close());
  await world.import(1, plan);
  const [{ id }] = await world.clips();
  return { sim: site.sim, world, id };
}

test("a ledger that knows a later generation's send, and not its decision, sends nothing", async ({ open }) => {
  const { sim, world, id } = await oneClip(open);
  const rollBack = await world.backUp();
  await world.run(id);
  await world.service.decide({ action: "regenerate", ids: [id] });
  sim.fail("submit", "drop_reply");
  await world.run(id, 1);
  world.passTime(HOUR / 10);
  const reconciler = await world.wake(id);
  await reconciler.stepUntil("ledger");
  await rollBack();
  await world.finish(reconciler);
  expect(await world.read(id)).toMatchObject({
    state: "ready",
    generation: 1,
    purchase: { sends: [{ generation: 2 }] },
  });

  await world.run(id);
  expect(sim.charges).toBe(2);
  expect(await world.read(id)).toMatchObject({ state: "complete", generation: 2 });
  expect([world.thrown, (await world.service.audit()).mismatches]).toEqual([[], []]);
});

/** Cancels a ready clip, and lets its send get under way between the person's look and the write. */
async function cancelAsItLeaves(world, id) {
  const person = await world.decide({ action: "cancel", ids: [id] });
  const worker = await world.wake(id);
  await worker.stepUntil("send");
  return { worker, answer: await world.finish(person) };
}

test.for(["rate_limit", "no_credit", "bad_request"])(
  "a cancel that meets a pending send says so, and takes effect when that is refused: %s",
  async (refusal, { open }) => {
    const fallbacks = [{ provider: "atlas", model: "acme/other", price: 0.6 }];
    const { sim, world, id } = await oneClip(open, planOf({ footage: { fallbacks } }));
    const { worker, answer } = await cancelAsItLeaves(world, id);
    expect(answer).toMatchObject({
      jobs: [],
      skipped: [],
      waiting: [{ id, reason: expect.stringMatching(/has left/) }],
    });
    sim.fail("submit", refusal);
    await world.finish(worker);
    await world.run(id);
    expect([sim.charges, (await world.service.overview()).counts]).toEqual([0, { cancelled: 1 }]);
    await world.wipe();
    await world.rebuild();
    await world.run(id);
    expect([sim.charges, (await world.read(id)).endedBy]).toEqual([0, "person"]);
  },
);

test.for([
  ["succeed", "complete"],
  ["fail", "cancelled"],
])(
  "a cancel that meets a send which is accepted: a task that is to %s leaves it %s",
  async ([fate, state], { open }) => {
    const fallbacks = [{ provider: "atlas", model: "acme/other", price: 0.6 }];
    const { sim, world, id } = await oneClip(open, planOf({ footage: { fallbacks } }));
    const { worker } = await cancelAsItLeaves(world, id);
    sim.doom(fate);
    await world.finish(worker);
    await world.run(id);
    expect([sim.charges, (await world.read(id)).state]).toEqual([1, state]);
  },
);

test("a cancel that is asked for while the send is pending keeps the policy from sending again", async ({ open }) => {
  const { sim, world, id } = await oneClip(open, planOf({ unknown_submit: "resubmit" }));
  const worker = await world.wake(id);
  await worker.stepUntil("send");
  expect((await world.service.decide({ action: "cancel", ids: [id] })).waiting).toHaveLength(1);
  sim.fail("submit", "drop_request");
  await world.finish(worker);
  await world.run(id);
  expect([sim.calls("submit").length, (await world.read(id)).state]).toEqual([1, "needs_attention"]);
  await world.service.decide({ action: "not_charged", ids: [id] });
  expect((await world.read(id)).state).toBe("cancelled");
});

test("a resubmit that the late reply overtakes says that it did nothing, and allows nothing", async ({ open }) => {
  const { sim, world, id } = await oneClip(open);
  sim.options.history = false;
  sim.doom("output_gone");
  const frozen = await world.wake(id);
  await frozen.stepUntil("send");
  await world.run(id);
  const person = await world.decide({ action: "resubmit", ids: [id] });
  await world.finish(frozen);
  expect(await world.finish(person)).toMatchObject({ jobs: [], cost: 0, skipped: [{ id }] });
  await world.run(id);
  expect([sim.charges, (await world.read(id)).state]).toEqual([1, "dead"]);
});

test("a budget that is lowered while the photo is being uploaded holds", async ({ open }) => {
  const { sim, world, id } = await oneClip(open);
  const worker = await world.wake(id);
  await worker.step();
  await world.import([{ sku: "other" }], planOf({ budget: 0.1 }), { partial: true });
  await world.finish(worker);
  expect([sim.charges, (await world.read(id)).hold]).toEqual([0, "budget"]);
});

test.for(["approve", "reject"])(
  "%s holds although Redis goes back between the look and the write",
  async (action, { open }) => {
    const { sim, world, id } = await oneClip(open, planOf({ review: { decode: false, approval: "manual" } }));
    const rollBack = await world.backUp();
    await world.run(id);
    const person = await world.decide({ action, ids: [id] });
    await rollBack();
    expect(await world.finish(person)).toMatchObject({ jobs: [id] });
    await world.run(id);
    expect([(await world.read(id)).state, sim.charges]).toEqual([action === "approve" ? "complete" : "rejected", 1]);
  },
);

test("a clip does not stay with an earlier send's task that was found late and has failed", async ({ open }) => {
  const { sim, world, id } = await oneClip(open);
  sim.options.history = false;
  sim.fail("submit", "drop_reply");
  sim.doom("fail", { times: 2 });
  await world.run(id);
  await world.service.decide({ action: "resubmit", ids: [id] });
  await world.run(id);
  sim.options.history = true;
  await world.service.decide({ action: "not_charged", ids: [id] });
  expect((await world.read(id)).state).toBe("accepted");
  await world.run(id);
  expect([(await world.read(id)).state, sim.charges]).toEqual(["dead", 2]);
});

test("a plan that says hold is not made to pay for the resubmit of the plan before it", async ({ open }) => {
  const { sim, world, id } = await oneClip(open, planOf({ unknown_submit: "resubmit" }));
  sim.options.history = false;
  sim.fail("submit", "drop_reply");
  await world.run(id, 1);
  await world.import(1, planOf());
  await world.run(id);
  expect([(await world.read(id)).state, sim.charges]).toEqual(["needs_attention", 1]);
});

const DEAR_FALLBACK = planOf({ footage: { fallbacks: [{ provider: "atlas", model: "acme/other", price: 2 }] } });

test("a redrive after an outage buys from the route that it quotes", async ({ open }) => {
  const { sim, world, id } = await oneClip(open, DEAR_FALLBACK);
  const mend = sim.fail("upload", "error", { times: Infinity });
  await world.run(id, 20);
  expect(await world.read(id)).toMatchObject({ state: "dead", purchase: { route: 1 } });
  mend();
  expect(await world.service.decide({ action: "redrive", ids: [id] })).toMatchObject({ cost: 0.6 });
  await world.run(id);
  expect(sim.tasks.map(({ model }) => model)).toEqual([MODELS.atlas]);
});

test("a task that had succeeded is not taken to be refunded, so no fallback is bought", async ({ open }) => {
  const { sim, world, id } = await oneClip(open, DEAR_FALLBACK);
  sim.fail("download", "error");
  await world.run(id, 3);
  sim.tasks[0].fate = "fail";
  await world.run(id);
  expect([(await world.read(id)).state, (await world.service.spendTotals()).total]).toEqual(["dead", 0.6]);
});

test("a task that the key may not see meets its deadline, unless the key is bad", async ({ open }) => {
  const { sim, world, id } = await oneClip(open);
  await world.run(id, 1);
  sim.fail("poll", "bad_key", { times: Infinity });
  const mend = sim.fail("account", "bad_key", { times: Infinity });
  world.passTime(1000 * HOUR);
  await world.run(id, 2);
  expect((await world.read(id)).state).toBe("accepted");
  mend();
  await world.run(id, 2);
  expect(await world.read(id)).toMatchObject({ state: "dead", fault: { class: "poll_deadline" } });
});

test("a reply that came while a wrong task was attached is used once that is detached", async ({ open }) => {
  const { sim, world, id } = await oneClip(open);
  sim.options.history = false;
  const stray = await sim.accept({}, { model: MODELS.atlas, prompt: "Another", duration: 4, image: "", input: {} });
  const worker = await world.wake(id);
  await worker.stepUntil("send");
  await world.run(id);
  await world.service.decide({ action: "attach", ids: [id], task: stray.id });
  await world.finish(worker);
  await world.service.decide({ action: "detach", ids: [id] });
  expect(await world.read(id)).toMatchObject({ state: "accepted", purchase: { sends: [{ task: sim.tasks[1].id }] } });
});
