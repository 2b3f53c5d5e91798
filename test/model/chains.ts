import { rm } from "node:fs/promises";
import { join } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { repairDeadLetters } from "../../src/runtime/dead-letter.ts";
import { CHAIN_PRICE, chainPlanOf } from "../support/chains.ts";
import { course, move, often, weather, which } from "./moves.ts";
import { HOUR, World } from "./world.ts";

export const chainScenarios = fc.record({
  approval: often(3, "auto", "manual"),
  budget: fc.constantFrom(CHAIN_PRICE / 2, CHAIN_PRICE, 1000, 1000, 1000).map((usd) => usd.toFixed(3)),
  moves: fc.array(
    fc.oneof(
      move(8, "work", { job: which, ...weather, ...course }),
      move(8, "run", { job: which, ...weather, verdict: often(4, "PASS", "FAIL") }),
      move(2, "runAll"),
      move(7, "decide", { job: which, choice: which, ...course }),
      move(3, "step", { actor: which, luck: often(4, "fine", "fails", "fails_after_writing") }),
      move(1, "kill", { actor: which }),
      move(1, "passTime"),
      move(2, "backUp"),
      move(1, "restore", { backup: which }),
      move(1, "rebuild", { wipes: fc.boolean() }),
      move(1, "import", { checks: often(2, true, false) }),
    ),
    { minLength: 15, maxLength: 45, size: "max" },
  ),
});

const pick = (list, index) => list[index % list.length];
/** One product has one job of each kind, but for its two checks. */
const nameOfTask = ({ makes = "clip", pictures }) =>
  makes === "check" ? `check of ${pictures > 2 ? "clip" : "image"}` : makes;
const nameOfJob = ({ kind, subject }) => (subject ? `check of ${subject.kind}` : kind);

/** Plays one scenario on a product's whole chain. Its video is never drawn: being ready from the right sources is enough. */
export async function playChain(site, { approval, budget, moves }) {
  const { sim } = site;
  const world = new World(site);
  const [withdrawals, backups, allowed, broken] = [[], [], new Map(), []];
  let [ids, verdict] = [[], "PASS"];
  Object.assign(sim, { tasks: [], requests: [] });
  sim.options.writer = ({ pictures }) => (pictures ? verdict : `Hat ${"abcdefghij"[sim.charges % 10]}`);
  world.onChange = ({ event, to }) => {
    const lacking = Object.keys(to.inputs ?? {}).filter((name) => !name.startsWith("check.") && !to.sources?.[name]);
    if (event === "submitting" && lacking.length > 0) broken.push(`${to.kind} was sent without its ${lacking}`);
  };

  const importAgain = ({ checks = true, usd = budget }) =>
    world.import(1, chainPlanOf({ budget: usd, review: { approval, product_check: checks } }));
  const listed = async () => (await world.service.listJobs({ import: "spring" })).items;

  function forecast({ reply = undefined, fate = undefined, verdict: next = "PASS" }) {
    for (const withdraw of withdrawals.splice(0)) withdraw();
    if (reply) withdrawals.push(sim.fail("submit", reply));
    if (fate) withdrawals.push(sim.doom(fate));
    verdict = next;
  }

  async function follow(actor, { steps, roll, backup }) {
    if (!actor || steps === "all") return world.finish(actor);
    if (typeof steps === "string") await actor.stepUntil(steps);
    else for (let step = 0; step < steps; step++) await actor.step();
    if (roll > 0) return;
    await pick(backups, backup)();
    await world.finish(actor);
  }

  function decide(job, action) {
    const allow = (count) => allowed.set(nameOfJob(job), (allowed.get(nameOfJob(job)) ?? 0) + count);
    const mayBuy = ["regenerate", "redrive", "resubmit"].includes(action);
    if (mayBuy) allow(1);
    const text = action === "edit" ? `Mine ${"abcdefghij"[world.trail.length % 10]}` : undefined;
    return world.decide({ action, ids: [job.id], text }, ({ cost }) => mayBuy && cost === 0 && allow(-1));
  }

  const MOVES = {
    async work({ job, ...rest }) {
      await world.tend();
      forecast(rest);
      await follow(await world.wake(pick(ids, job), { waits: true }), rest);
    },
    async run({ job, ...rest }) {
      forecast(rest);
      await world.run(pick(ids, job));
    },
    async runAll() {
      forecast({});
      for (const id of ids) await world.run(id);
    },
    async decide({ job, choice, ...rest }) {
      await world.tend();
      const view = await world.service.showJob(pick(ids, job));
      const action = pick(
        view.choices.filter((name) => name !== "attach"),
        choice,
      );
      if (action) await follow(await decide(view, action), rest);
    },
    step: ({ actor, luck }) => pick(world.busy, actor)?.step(luck),
    kill: ({ actor }) => pick(world.busy, actor)?.kill(),
    passTime: () => world.passTime(2 * HOUR),
    backUp: async () => backups.push(await world.backUp()),
    restore: ({ backup }) => pick(backups, backup)(),
    async rebuild({ wipes }) {
      if (wipes) await world.wipe();
      await world.rebuild();
    },
    import: importAgain,
  };

  async function finishHonestly() {
    for (const actor of world.busy) await world.finish(actor);
    await world.rebuild();
    await importAgain({ usd: 2000 });
    for (let round = 0, isDone = false; !isDone && round < 16; round++) {
      await MOVES.runAll();
      isDone = true;
      for (const job of (await listed()).filter(({ kind }) => kind !== "video")) {
        const isOver = job.stale || job.state === "rejected" || job.state === "cancelled";
        const action = (isOver ? ["regenerate"] : ["approve", "redrive", "resubmit"]).find((name) =>
          job.choices.includes(name),
        );
        isDone &&= !action && job.state === "complete";
        if (action) await world.finish(await decide(job, action));
      }
    }
  }

  try {
    await importAgain({});
    const order = ["text", "speech", "image", "check of image", "clip", "check of clip"];
    const first = await listed();
    ids = order.map((name) => first.find((job) => nameOfJob(job) === name).id);
    await MOVES.backUp();
    for (const { kind, ...details } of moves) {
      world.trail.push(`${kind} ${JSON.stringify(details)}`);
      await MOVES[kind](details);
    }
    world.trail.push("the honest finish");
    await finishHonestly();

    expect([...world.thrown, ...broken]).toEqual([]);
    for (const name of order) {
      const charges = sim.tasks.filter((task) => nameOfTask(task) === name && !task.refunded).length;
      expect(charges, `charges for the ${name} beyond those that answers stated`).toBeLessThanOrEqual(
        1 + (allowed.get(name) ?? 0),
      );
    }
    const jobs = await listed();
    expect(
      jobs
        .map(({ kind, state, stale }) => `${kind} ${state} ${stale}`)
        .filter((one) => !one.endsWith("complete false")),
    ).toEqual(["video ready false"]);
    const { inputs, sources } = await world.read(jobs.at(-1).id);
    for (const [name, { sha256 }] of Object.entries(sources))
      expect(sha256, name).toBe(jobs.find(({ id }) => id === inputs[name]).asset.sha256);
    await repairDeadLetters(world.newContext());
    expect((await world.service.audit()).mismatches).toEqual([]);
  } catch (error) {
    if (process.env.MODEL_PATH) console.log(world.trail.join("\n"));
    throw error;
  } finally {
    forecast({});
    await world.close();
    await rm(join(site.dir, world.name), { recursive: true, force: true });
  }
}
