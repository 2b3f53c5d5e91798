import { join } from "node:path";
import pino from "pino";
import { Queues } from "../../queues/queues.ts";
import { Refusal } from "../../src/base/errors.ts";
import { readLocalFiles } from "../../src/client/local-files.ts";
import { driveImport } from "../../src/imports/drive.ts";
import { validate } from "../../src/imports/validate.ts";
import { catalogNames } from "../../src/ledger/budget.ts";
import { openImports, readImports, uncheckedChunks } from "../../src/ledger/imports.ts";
import { lanesOf } from "../../src/ledger/indexes/bookkeeping.ts";
import { readyEpoch } from "../../src/ledger/installation/health.ts";
import { type Change, Ledger, LedgerLost } from "../../src/ledger/ledger.ts";
import { nextAction } from "../../src/lifecycle/next-action.ts";
import { probePauses } from "../../src/maintenance/probes.ts";
import { checkLedger } from "../../src/maintenance/rebuild.ts";
import { decideJobs } from "../../src/operations/jobs/decide-jobs.ts";
import { localService } from "../../src/operations/local-service.ts";
import { decisionRequest } from "../../src/operations/requests.ts";
import { releaseHeldJobs } from "../../src/purchase/budget/held-jobs.ts";
import { type Context, createContext } from "../../src/runtime/context.ts";
import { feedLane } from "../../src/runtime/wake.ts";
import { takeStep } from "../../src/steps/take-step.ts";
import { diskStorage } from "../../src/storage/disk.ts";
import { StorageUnavailable } from "../../src/storage/storage.ts";
import type { Site } from "../support/site.ts";
import { Actor, DEATH } from "./actor.ts";

export const HOUR = 3_600_000;

/** For a site in which no timer of the product fires: time passes only when the test says so. */
export const STILL_SITE = {
  redis: { args: ["--appendonly", "no"] },
  env: {
    REELQUEUE_LEASE_MS: `${HOUR}`,
    REELQUEUE_RECONCILE_MS: `${HOUR}`,
    REELQUEUE_POLL_DEADLINE_MS: `${500 * HOUR}`,
    REELQUEUE_POLL_MS: "60000",
    REELQUEUE_RETRY_MS: "60000",
  },
};

/** To go further, or to replay a failure: MODEL_SEED=7 MODEL_RUNS=1000 MODEL_PATH=… npx vitest run test/model -t any */
export function runOptions(runs: number) {
  const { MODEL_SEED = 1, MODEL_RUNS = runs, MODEL_PATH, MODEL_SHRINK } = process.env;
  const numRuns = Number(MODEL_RUNS);
  return {
    seed: Number(MODEL_SEED),
    numRuns,
    path: MODEL_PATH,
    endOnFailure: !MODEL_SHRINK,
    timeout: numRuns * 10_000 + 120_000,
  };
}

/** The start of a month, so that no run meets the next. */
const START = Date.UTC(new Date().getUTCFullYear() + 1, 2);

let worlds = 0;

/** One installation under a prefix of its own, with no worker processes, on a clock that jumps. */
export class World {
  readonly name = `world${++worlds}`;
  actors: Actor[] = [];
  /** What steps threw, other than the faults that were dealt them. */
  thrown: string[] = [];
  /** Every change that was written, to read when a run has failed. */
  trail: string[] = [];
  /** Told of each change that a commit wrote. */
  onChange = (_change: Change) => {};
  readonly #site: Site;
  readonly #base: Context;
  #aheadMs = START - Date.now();

  constructor(site: Site, storageWith = (storage) => storage) {
    const write = (line) => {
      const { error, reason, msg } = JSON.parse(line);
      if (["internal", "download", "file_missing"].includes(error)) this.thrown.push(`${msg}: ${reason}`);
    };
    this.#site = site;
    this.#base = {
      ...site.context,
      storage: storageWith(diskStorage(join(site.dir, this.name))),
      queues: new Queues(site.context.ledger.redis, this.name),
      providers: onTheRealClock(site.context.providers),
      log: pino({ level: "warn" }, { write }),
    };
  }

  /** A process that has just started, and so remembers nothing that Redis may have lost. */
  newContext(): Context {
    const ledger = this.#onOurClock(new Ledger(this.#base.ledger.redis, this.name));
    const [commit, forRebuild] = [ledger.commit.bind(ledger), ledger.forRebuild.bind(ledger)];
    ledger.forRebuild = (epoch) => this.#onOurClock(forRebuild(epoch));
    ledger.commit = async (changes, options) => {
      const written = await commit(changes, options);
      for (const change of typeof written === "string" ? [] : changes) {
        this.trail.push(describe(change));
        this.onChange(change);
      }
      return written;
    };
    return createContext({ ...this.#base, ledger });
  }

  get service() {
    return localService(this.newContext(), "tester");
  }

  get busy() {
    return this.actors.filter(({ isDone }) => !isDone);
  }

  async read(id: string) {
    return (await this.newContext().ledger.read(id))?.record;
  }

  async clips() {
    return (await this.service.listJobs({ kind: "clip" })).items;
  }

  passTime(ms: number) {
    this.#aheadMs += ms;
  }

  async import(catalog, plan: string, options = {}) {
    const { dir, write } = this.#site;
    await write(catalog, plan);
    const { submission } = await readLocalFiles({ catalog: join(dir, "catalog.csv"), plan: join(dir, "plan.yaml") });
    const view = await this.service.importCatalog(submission, options);
    await this.tend();
    return view;
  }

  /** What the import workers and the sweep do, all at once. It notices a loss only once a write has. */
  async tend() {
    const context = this.newContext();
    if (!(await readyEpoch(context.ledger))) await checkLedger(context);
    for (const catalog of await catalogNames(context.ledger)) {
      for (const { id } of await openImports(context.ledger, catalog)) {
        // It may have to finish its last revision before it has chunks to validate.
        await driveImport(context, id);
        const [record] = await readImports(context.ledger, [id]);
        for (const chunk of record.phase === "validating" ? await uncheckedChunks(context.ledger, record) : [])
          await validate(context, id, chunk);
        await driveImport(context, id);
      }
    }
    await probePauses(context, true);
    for (const catalog of await catalogNames(context.ledger)) await releaseHeldJobs(context, catalog);
    for (const lane of lanesOf("atlas")) await feedLane(context, lane);
  }

  async rebuild() {
    this.passTime(1);
    await checkLedger(this.newContext(), { rebuildAnyway: true });
    await this.tend();
  }

  /** Wakes a new worker for the job, if one can do anything for it. With `waits`, time passes until it is due. */
  async wake(id: string, { waits = false } = {}): Promise<Actor | undefined> {
    const { ledger } = this.newContext();
    const stored = await ledger.read(id);
    const action = stored && nextAction(stored.record, stored, ledger.now());
    if (!action || (action.waitMs > 0 && !waits)) return undefined;
    // A poll that found nothing is rescheduled on Redis's own clock, so it is due at once, and needs time to pass too.
    if (waits) this.passTime(action.waitMs + (action.step === "reconcile" ? HOUR / 2 : 1000));
    return this.#start((context) => takeStep(context, action.queue, id));
  }

  /** Starts a person's decision. Unlike a command, it does not look for a loss of Redis first. */
  decide(request: object, onAnswer = (_view) => {}): Promise<Actor> {
    return this.#start(async (context) => {
      const view = await decideJobs(context, "tester", decisionRequest.parse(request));
      onAnswer(view);
      return view;
    });
  }

  async finish(actor: Actor | undefined) {
    while (actor && !actor.isDone) {
      await actor.step();
      // It may be waiting for a rebuild.
      if (!actor.isDone && !(await readyEpoch(this.newContext().ledger))) await this.tend();
    }
    return actor?.result;
  }

  /** Takes up to `steps` whole steps of the job, and fewer if it comes to rest. */
  async run(id: string, steps = 12) {
    for (let step = 0; step < steps; step++) {
      let actor = await this.wake(id, { waits: true });
      if (!actor) actor = await this.tend().then(() => this.wake(id, { waits: true }));
      if (!actor) return;
      await this.finish(actor);
    }
  }

  /** Returns the way to put Redis back as it is now. Each is one call, since a worker may be adding a wake-up. */
  async backUp() {
    const dumps = await this.#forEachKey('saved[#saved + 1] = { key, redis.call("DUMP", key) }');
    return () => this.wipe(dumps.flat());
  }

  /** `dumps` are the keys and contents to put in their place. */
  wipe(dumps: Buffer[] = []) {
    const restore = 'for i = 2, #ARGV, 2 do redis.call("RESTORE", ARGV[i], 0, ARGV[i + 1]) end';
    return this.#forEachKey('redis.call("DEL", key)', restore, dumps);
  }

  async close() {
    for (const actor of this.actors) await actor.kill();
    await this.#base.queues.close();
    await this.wipe();
  }

  async #start(act: (context: Context) => Promise<unknown>) {
    const actor = new Actor();
    this.actors.push(actor);
    await actor.start(this.newContext(), act, (error) => {
      const isExpected =
        error === DEATH || [LedgerLost, StorageUnavailable, Refusal].some((type) => error instanceof type);
      if (!isExpected) this.thrown.push(error.stack);
    });
    return actor;
  }

  #onOurClock(ledger: Ledger) {
    const now = ledger.now.bind(ledger);
    ledger.now = () => now() + this.#aheadMs;
    return ledger;
  }

  #forEachKey(each: string, after = "", args: Buffer[] = []) {
    const lua = `local saved = {} for _, key in ipairs(redis.call("KEYS", ARGV[1])) do ${each} end ${after} return saved`;
    return this.#base.ledger.redis.callBuffer("EVAL", lua, 0, `{${this.name}}:*`, ...args);
  }
}

function describe({ event, to }) {
  const sends = to.purchase?.sends?.map(({ number, generation, outcome }) => `${number}/${generation} ${outcome}`);
  return ["   ", to.kind, to.product, event, "→", to.state ?? to.phase, to.hold, to.generation, sends].join(" ");
}

/** The simulator's clock does not jump with the world's, so lookups reach back from the real time. */
function onTheRealClock(providers: Context["providers"]): Context["providers"] {
  function get(...args) {
    const provider = providers.get(...args);
    return {
      ...provider,
      findSubmissions: (sends) => provider.findSubmissions(sends.map((send) => ({ ...send, at: Date.now() }))),
      compareTask: (question) => provider.compareTask({ ...question, since: Date.now() }),
    };
  }
  return { ...providers, get };
}
