import pLimit from "p-limit";
import type { EndedJob } from "../evidence/ended.ts";
import type { Change, Stored, Why } from "../ledger/ledger.ts";
import type { LedgerRecord } from "../ledger/records.ts";
import { type JobLookup, jobsBehind } from "../lifecycle/dependencies.ts";
import { inputIdsOf, type Job, type Use } from "../lifecycle/job.ts";
import { stageOf } from "../lifecycle/next-action.ts";
import { markedIfUnused, withUse } from "../lifecycle/ownership.ts";
import type { Context } from "./context.ts";
import { asRecalled, commitRecalling, findEndedJobs } from "./ended.ts";

const AT_ONCE = 16;

/** The jobs that one write to a catalog's slots works on. It keeps their uses in step with the slots. */
export class JobSet {
  readonly #context: Context;
  readonly #catalog: string;
  readonly #stored = new Map<string, Stored>();
  readonly #ended = new Map<string, EndedJob>();
  readonly #jobs = new Map<string, Job>();
  readonly #counted = new Map<string, Partial<Record<Use, number>>>();

  readonly find: JobLookup = (id) => this.#jobs.get(id);

  constructor(context: Context, catalog: string) {
    this.#context = context;
    this.#catalog = catalog;
  }

  /** Reads these jobs and their inputs. Those that Redis lacks are looked for in storage, unless they must be new. */
  async read(ids: string[], mustBeNew: (id: string) => boolean = () => false): Promise<void> {
    const asked = new Set<string>();
    for (
      let next = ids;
      next.length > 0;
      next = [...this.#jobs.values()].flatMap(inputIdsOf).filter((id) => !asked.has(id))
    ) {
      const fresh = [...new Set(next)];
      for (const id of fresh) asked.add(id);
      for (const [id, stored] of await this.#context.ledger.readMany(fresh)) {
        this.#stored.set(id, stored);
        this.set(stored.record);
      }
      const ended = await findEndedJobs(
        this.#context,
        fresh.filter((id) => !this.#jobs.has(id) && !mustBeNew(id)),
      );
      await pLimit(AT_ONCE).map(ended, async (one) => {
        this.#ended.set(one.record.id, one);
        this.set(await asRecalled(this.#context, one));
      });
    }
  }

  set(job: Job): void {
    this.#jobs.set(job.id, job);
  }

  /** As Redis has it. */
  before(id: string): Job | undefined {
    return this.#stored.get(id)?.record;
  }

  /** Counts a slot that takes the video and all that it is made from, or lets go of them. Returns their ids. */
  count(video: string, use: Use, slots: 1 | -1): string[] {
    const job = this.find(video);
    const ids = job ? [...jobsBehind(job, this.find).map(({ id }) => id), video] : [];
    for (const id of ids) {
      const counted = this.#counted.get(id) ?? {};
      this.#counted.set(id, { ...counted, [use]: (counted[use] ?? 0) + slots });
    }
    return ids;
  }

  /** Gives the jobs the uses that were counted. One that is let go of and taken again stays as it was. */
  useAsCounted(): void {
    for (const [id, counted] of this.#counted) {
      for (const [use, slots] of Object.entries(counted) as [Use, number][]) {
        const job = this.find(id);
        if (job && slots !== 0) this.set(withUse(job, this.#catalog, use, slots));
      }
    }
    this.#counted.clear();
  }

  /** The jobs to write: those in Redis that have changed, and the others where a slot has them. */
  changes(eventOf: (before: Job | undefined, after: Job) => Why["event"]): Change<Job>[] {
    const now = this.#context.ledger.now();
    return [...this.#jobs.values()].flatMap((job) => {
      const from = this.#stored.get(job.id);
      const to = markedIfUnused(job, now);
      // A step that has listed a job's dependents must learn that there are more, so that job is written regardless.
      const isWritten = from ? from.record !== to || (stageOf(to) === "review" && to.purchase) : to.uses;
      const event = this.#ended.has(job.id) ? "recalled" : eventOf(from?.record, to);
      return isWritten ? { from, to, event } : [];
    });
  }

  /** Undefined when another write came first. */
  async commit(changes: Change[]): Promise<Stored<LedgerRecord>[] | undefined> {
    const written = new Set(changes.map(({ to }) => to.id));
    const unchanged = [...this.#stored.values()].filter(({ record }) => !written.has(record.id));
    const outcome = await commitRecalling(this.#context, changes, this.#ended, { unchanged });
    return typeof outcome === "string" ? undefined : outcome;
  }
}
