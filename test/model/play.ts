import { rm } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { Refusal } from "../../src/base/errors.ts";
import { repairDeadLetters } from "../../src/runtime/dead-letter.ts";
import { planOf } from "../support/inputs.ts";
import { swappedClips } from "../support/promise.ts";
import { PRICE, Witness } from "./witness.ts";
import { World } from "./world.ts";

const PRODUCTS = 2;
const FALLBACK = { provider: "atlas", model: "bytedance/seedance-2.0/image-to-video", price: PRICE };

const pick = (list, index) => list[index % list.length];

/** Plays one scenario on the real steps, lets an honest person finish the work, and checks every promise. */
export async function play(site, scenario, storageWith?) {
  const { moves, hasHistory, policy, approval, budget, usualReply, rollbackOdds, favourite } = scenario;
  const { sim } = site;
  const world = new World(site, storageWith);
  const witness = new Witness(world, sim);
  const [withdrawals, backups] = [[], []];
  let [ids, latest, hasLied] = [[], undefined, false];
  Object.assign(sim, { tasks: [], requests: [] });
  sim.options.history = hasHistory;

  async function importAgain({ catalog, products, budget, sample = undefined }) {
    const footage = { prompt: "{{ product.id }}", fallbacks: [FALLBACK] };
    const review = { decode: false, approval };
    latest = await world.import(products, planOf({ catalog, budget, footage, review, unknown_submit: policy }), {
      sample,
    });
    witness.planned(catalog, budget);
  }

  function forecast({ reply = usualReply, fate }) {
    for (const withdraw of withdrawals.splice(0)) withdraw();
    if (reply) withdrawals.push(sim.fail("submit", reply));
    if (fate) withdrawals.push(sim.doom(fate));
  }

  // Nothing tells the workers: only `maySend` and the intents stand between them and a second charge.
  async function rollBack({ backup }) {
    await pick(backups, backup)();
    witness.rolledBack();
    witness.isLedgerUnsure = true;
  }

  async function follow(actor, { steps, roll, backup }) {
    if (!actor || steps === "all") return world.finish(actor);
    if (typeof steps === "string") await actor.stepUntil(steps);
    else for (let step = 0; step < steps; step++) await actor.step();
    if (roll >= rollbackOdds) return;
    await rollBack({ backup });
    await world.finish(actor);
  }

  const MOVES = {
    async work({ job, waits, ...rest }) {
      await world.tend();
      forecast(rest);
      await follow(await world.wake(pick(ids, job), { waits }), rest);
    },
    async run({ job, steps, ...rest }) {
      forecast(rest);
      await world.run(pick(ids, job), steps);
    },
    async decide({ job, choice, byVideo, lies, ...rest }) {
      await world.tend();
      const clip = await world.read(pick(ids, job));
      const { choices, videos } = await world.service.showJob(clip.id);
      const action = pick(
        [...choices, ...choices.flatMap((name) => (name === favourite ? [name, name, name] : []))],
        choice,
      );
      const own = action === "attach" && witness.taskOf(clip.purchase.sends.at(-1));
      const task = action === "attach" ? (lies || !own ? pick(sim.tasks, choice) : own)?.id : undefined;
      if (!action || (action === "attach" && !task)) return;
      hasLied ||= task !== undefined && task !== own?.id;
      const request = { action, task, ids: [(byVideo && videos[0]) || clip.id] };
      await follow(await world.decide(request, witness.deciding(clip, action)), rest);
    },
    step: ({ actor, luck, last }) => pick(world.busy, actor)?.step(luck, last),
    finish: ({ actor }) => world.finish(pick(world.busy, actor)),
    kill: ({ actor }) => pick(world.busy, actor)?.kill(),
    passTime: ({ ms }) => world.passTime(ms),
    backUp: async () => backups.push(await world.backUp()),
    restore: rollBack,
    async rebuild({ wipes }) {
      if (wipes) await world.wipe();
      await world.rebuild();
      // A rebuild cannot know of a reservation whose intent is yet to be written.
      witness.isLedgerUnsure = world.busy.length > 0 && (wipes || witness.isLedgerUnsure);
    },
    import: importAgain,
    async steer({ act }) {
      const { service } = world;
      if (act === "cancel") return service.cancel(latest.id);
      const budget = act === "raise" ? 3 : undefined;
      const view = await service
        .release(latest.id, { budget })
        .catch((error) => void expect(error).toBeInstanceOf(Refusal));
      if (budget && view?.id) witness.raised(latest.catalog, budget);
    },
  };

  /** What a person who can see the provider's dashboard does about a job. Undefined when it needs nothing. */
  function honestDecision(job, choices) {
    const send = job.purchase?.sends?.at(-1);
    const task = send && witness.taskOf(send)?.id;
    if (send?.attached && send.task !== task && choices.includes("detach")) return { action: "detach" };
    if (choices.includes("attach")) return task && !hasLied ? { action: "attach", task } : { action: "resubmit" };
    const action = ["approve", "redrive"].find((name) => choices.includes(name));
    return action ? { action } : job.endedBy === "person" ? { action: "regenerate" } : undefined;
  }

  async function finishHonestly() {
    for (const withdraw of withdrawals) withdraw();
    for (const actor of world.busy) await world.finish(actor);
    await MOVES.rebuild({ wipes: false });
    await importAgain({ catalog: "spring", products: PRODUCTS, budget: 2000 });
    for (let round = 0, isDone = false; !isDone && round < 10; round++) {
      for (const id of ids) await world.run(id);
      isDone = true;
      for (const { id, choices, clip } of (await world.service.listJobs({ import: latest.id })).items) {
        const job = await world.read(id);
        // A rejected video comes back with new footage.
        const decision = clip && clip.state !== "complete" ? undefined : honestDecision(job, choices);
        isDone &&= !decision && job.state === "complete";
        if (!decision) continue;
        const answer = witness.deciding(await world.read(clip?.id ?? id), decision.action);
        await world.finish(await world.decide({ ...decision, ids: [id] }, answer));
      }
    }
  }

  try {
    await importAgain({ catalog: "spring", products: PRODUCTS, budget });
    ids = (await world.clips()).sort((a, b) => a.product_id.localeCompare(b.product_id)).map(({ id }) => id);
    await MOVES.backUp();
    for (const { kind, ...details } of moves) {
      world.trail.push(`${kind} ${JSON.stringify(details)}`);
      await MOVES[kind](details);
    }
    world.trail.push("the honest finish");
    await finishHonestly();

    for (const id of ids) await witness.expectNoDoubleCharge(await world.read(id));
    expect([...world.thrown, ...witness.broken]).toEqual([]);
    const { counts, clips } = await world.service.getImport(latest.id);
    expect({ counts, clips }).toEqual({ counts: { complete: PRODUCTS }, clips: { complete: PRODUCTS } });
    const context = world.newContext();
    // A person who attached a wrong task, approved it, and began a new generation can have got the old one back.
    if (!hasLied) expect(await swappedClips({ sim, context, jobs: () => world.clips() })).toEqual([]);
    await repairDeadLetters(context);
    expect((await world.service.audit()).mismatches).toEqual([]);
  } catch (error) {
    if (process.env.MODEL_PATH) console.log(world.trail.join("\n"));
    throw error;
  } finally {
    for (const withdraw of withdrawals) withdraw();
    await world.close();
    await rm(join(site.dir, world.name), { recursive: true, force: true });
  }
}
