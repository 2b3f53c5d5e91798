import { join } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { readLocalFiles } from "../../src/client/local-files.ts";
import { driveImport } from "../../src/imports/drive.ts";
import { validate } from "../../src/imports/validate.ts";
import { liveImports, uncheckedChunks } from "../../src/ledger/imports.ts";
import { probePauses } from "../../src/maintenance/probes.ts";
import { checkLedger } from "../../src/maintenance/rebuild.ts";
import { localService } from "../../src/operations/local-service.ts";
import { repairDeadLetters } from "../../src/runtime/dead-letter.ts";
import { decide } from "../../src/runtime/decide.ts";
import { feedLane } from "../../src/runtime/wake.ts";
import { diskStorage } from "../../src/storage/disk.ts";
import { planOf } from "../support/inputs.ts";
import { chargesByPrompt, swappedClips } from "../support/promise.ts";
import { test } from "../support/site-test.ts";
import { World } from "./model.ts";

// To go further, or to replay a failure: MODEL_SEED=7 MODEL_RUNS=2000 MODEL_PATH=… npx vitest run test/drills/model
const { MODEL_SEED = 1, MODEL_RUNS = 25, MODEL_PATH } = process.env;
const HOUR = 3_600_000;
const CLIPS = 2;
/** No timer of the product fires during a run: time passes only when the model says so. */
const env = {
  REELQUEUE_LEASE_MS: `${HOUR}`,
  REELQUEUE_RECONCILE_MS: `${HOUR}`,
  REELQUEUE_POLL_DEADLINE_MS: `${500 * HOUR}`,
  REELQUEUE_POLL_MS: "60000",
  REELQUEUE_RETRY_MS: "60000",
};

const which = fc.nat(7);
const move = (weight, kind, fields = {}) => ({ weight, arbitrary: fc.record({ kind: fc.constant(kind), ...fields }) });
const luck = fc.constantFrom(...Array(8).fill("fine"), "fails", "fails_after_writing");
const moves = fc.array(
  fc.oneof(
    move(8, "wake", { job: which, steps: fc.nat(6) }),
    move(6, "step", { actor: which, luck, last: fc.boolean() }),
    move(2, "kill", { actor: which }),
    move(5, "passTime", { ms: fc.constantFrom(HOUR / 10, 2 * HOUR) }),
    move(2, "spoil", {
      fault: fc.constantFrom("drop_reply", "drop_request", "error_after", "rate_limit", "no_credit"),
    }),
    move(1, "backUp"),
    move(2, "restore"),
    move(1, "rebuild", { wipe: fc.boolean() }),
    move(1, "regenerate", { job: which }),
  ),
  { minLength: 25, maxLength: 70, size: "max" },
);

let worlds = 0;

async function play(site, script, storageWith = (storage) => storage) {
  const { sim } = site;
  const prefix = `world${++worlds}`;
  const storage = storageWith(diskStorage(join(site.dir, prefix)));
  const world = new World({ ...site.context, storage }, prefix);
  const service = () => localService(world.newContext(), "model");
  const clips = async () => (await service().listJobs({ kind: "clip" })).items;
  const undo = [];

  /** What the import workers and the sweep do, all at once. */
  async function tend() {
    const context = world.newContext();
    for (const record of (await liveImports(context.ledger)).values()) {
      for (const chunk of await uncheckedChunks(context.ledger, record)) await validate(context, record.id, chunk);
      await driveImport(context, record.id);
    }
    await probePauses(context, true);
    await feedLane(context, "atlas");
  }

  const pick = (list, index) => list[index % list.length];
  const busy = () => world.actors.filter(({ isDone }) => !isDone);
  let restore;
  const MOVES = {
    async wake({ job, steps }) {
      await tend();
      const actor = await world.wake(pick(ids, job));
      for (let step = 0; actor && step < steps; step++) await actor.step();
    },
    step: ({ actor, luck, last }) => pick(busy(), actor)?.step(luck, last),
    kill: ({ actor }) => pick(busy(), actor)?.kill(),
    passTime: ({ ms }) => world.passTime(ms),
    spoil: ({ fault }) => undo.push(sim.fail("submit", fault)),
    backUp: async () => (restore = await world.backUp()),
    // Nothing tells the workers: only the intents stand between them and a second charge.
    restore: () => restore(),
    async rebuild({ wipe }) {
      if (wipe) await world.wipe();
      world.passTime(1);
      await checkLedger(world.newContext(), true);
      await tend();
    },
    async regenerate({ job }) {
      const context = world.newContext();
      const stored = await context.ledger.read(pick(ids, job));
      if (stored.record.state === "complete")
        await decide(context, stored, { action: "regenerate", by: "model" }).catch(() => {});
    },
  };

  let ids: string[];
  try {
    await site.write(CLIPS, planOf({ footage: { prompt: `${prefix} {{ product.id }}` } }));
    const { submission } = await readLocalFiles({
      catalog: join(site.dir, "catalog.csv"),
      plan: join(site.dir, "plan.yaml"),
    });
    const { id } = await service().importCatalog(submission);
    await tend();
    ids = (await clips()).map((clip) => clip.id);
    await MOVES.backUp();
    for (const { kind, ...details } of script) await MOVES[kind](details);

    for (const withdraw of undo) withdraw();
    await MOVES.rebuild({ wipe: false });
    for (let round = 0; round < 40; round++) {
      for (const actor of busy()) while (!actor.isDone) await actor.step();
      // A person resubmits only what the provider never got.
      await service().decide({ action: "resubmit", filter: { state: "needs_attention" } });
      await tend();
      if (
        (await service().getImport(id)).counts.complete === CLIPS &&
        (await clips()).every(({ state }) => state === "complete")
      )
        break;
      world.passTime(2 * HOUR);
      for (const clip of ids) await world.wake(clip);
    }

    const context = world.newContext();
    const charges = chargesByPrompt(site);
    const finished = await clips();
    for (const { product_id, generation } of finished)
      expect(charges.get(`${prefix} ${product_id}`), "charges").toBe(generation);
    expect((await service().getImport(id)).counts).toEqual({ complete: CLIPS });
    expect(await swappedClips({ sim, context, jobs: async () => finished })).toEqual([]);
    await repairDeadLetters(context);
    expect((await service().audit()).mismatches).toEqual([]);
  } finally {
    for (const withdraw of undo) withdraw();
    await world.close();
  }
}

const options = {
  seed: Number(MODEL_SEED),
  numRuns: Number(MODEL_RUNS),
  path: MODEL_PATH,
  endOnFailure: !process.env.MODEL_SHRINK,
};
const site = { env, redis: { args: ["--appendonly", "no"] } };

test("under any interleaving and faults, each clip generation is paid for once and every job settles", {
  timeout: options.numRuns * 6000 + 120_000,
}, async ({ open }) => {
  const opened = await open(site);
  await fc.assert(
    fc.asyncProperty(moves, (script) => play(opened, script)),
    options,
  );
});

test("the model finds a double charge when the intent check is removed", async ({ open }) => {
  const opened = await open(site);
  const unchecked = (storage) => ({
    ...storage,
    create: async (key, ...rest) => (await storage.create(key, ...rest)) || key.includes(".intent."),
  });
  const { errorInstance } = await fc.check(
    fc.asyncProperty(moves, (script) => play(opened, script, unchecked)),
    { seed: 1, numRuns: 40, endOnFailure: true },
  );
  expect(errorInstance).toMatchObject({ message: expect.stringMatching(/^charges/), expected: 1 });
  expect(errorInstance.actual).toBeGreaterThan(1);
});
