import { BullMQAdapter } from "@bull-board/api/bullMQAdapter";
import { Job } from "bullmq";
import { QUEUES, type QueueName } from "../../../queues/names.ts";
import { type DeadLetter, wakeUpPayload } from "../../../queues/payloads.ts";
import { LANES } from "../../ledger/indexes/bookkeeping.ts";
import { backlogsOf, rangeOf, sizeOf } from "../../ledger/indexes/reading.ts";
import type { Stored } from "../../ledger/ledger.ts";
import { labelOf } from "../../lifecycle/job.ts";
import { RENDER_LANE } from "../../lifecycle/next-action.ts";
import type { Context } from "../../runtime/context.ts";
import { pathOf } from "../console/words.ts";

type Statuses = Parameters<BullMQAdapter["getJobs"]>[0];

const IN_BACKLOG = "backlog-";

function consoleLink({ data }: { data: unknown }) {
  const id = wakeUpPayload.safeParse(data).data?.id;
  return { href: id ? pathOf(id) : "/", displayText: "Open in the console" };
}

class BoardQueue extends BullMQAdapter {
  constructor(context: Context, name: QueueName) {
    super(context.queues.get(name), {
      description: QUEUES[name],
      allowRetries: name === "dead-letter",
      externalJobUrl: consoleLink,
    });
    this.setFormatter("name", (job: Job) =>
      typeof job.progress === "object" && "summary" in job.progress
        ? `${job.name} · ${job.progress.summary}`
        : job.name,
    );
  }
}

/** A letter waits in BullMQ, since no worker takes it. To a person it is a job that has failed. */
class DeadLetters extends BoardQueue {
  #asFailed(letter: Job<DeadLetter>) {
    const { error, cause } = letter.data;
    const failure = { failedReason: `${error}: ${cause}`, processedOn: letter.timestamp, finishedOn: letter.timestamp };
    return Object.assign(letter, failure, { getState: async () => "failed" as const });
  }

  override async getJobCounts() {
    const counts = await super.getJobCounts();
    return { ...counts, waiting: 0, failed: counts.waiting };
  }

  override async getJobs(statuses: Statuses, start?: number, end?: number) {
    const letters = statuses.includes("failed") ? await super.getJobs(["waiting"], start, end) : [];
    return letters.map((letter) => this.#asFailed(letter));
  }

  override async getJob(id: string) {
    const letter = await super.getJob(id);
    return letter && this.#asFailed(letter);
  }
}

/** A ready job has no wake-up until its lane has a seat for it. It is listed behind those that have one. */
class QueueWithBacklog extends BoardQueue {
  readonly #context: Context;
  readonly #name: QueueName;

  constructor(context: Context, name: QueueName) {
    super(context, name);
    this.#context = context;
    this.#name = name;
  }

  async #backlogs() {
    const { ledger } = this.#context;
    const lanes = LANES.filter((lane) => (lane === RENDER_LANE) === (this.#name === "render"));
    const indexes = (await Promise.all(lanes.map((lane) => backlogsOf(ledger, lane)))).flat();
    return Promise.all(indexes.map(async (index) => ({ index, size: await sizeOf(ledger, index) })));
  }

  #asWaiting({ record }: Stored) {
    const queue = this.#context.queues.get(this.#name);
    const job = new Job(queue, labelOf(record), { id: record.id }, { timestamp: record.since }, IN_BACKLOG + record.id);
    return Object.assign(job, { getState: async () => "waiting" as const });
  }

  override async getJobCounts() {
    const [counts, backlogs] = await Promise.all([super.getJobCounts(), this.#backlogs()]);
    return { ...counts, waiting: backlogs.reduce((sum, { size }) => sum + size, counts.waiting ?? 0) };
  }

  override async getJobs(statuses: Statuses, start = 0, end = 0) {
    const { ledger } = this.#context;
    const jobs = await super.getJobs(statuses, start, end);
    if (!statuses.includes("waiting")) return jobs;
    let before = (await super.getJobCounts()).waiting ?? 0;
    for (const { index, size } of await this.#backlogs()) {
      const ids = end < before ? [] : await rangeOf(ledger, index, Math.max(0, start - before), end - before);
      jobs.push(...[...(await ledger.readEach(ids)).values()].map((stored) => this.#asWaiting(stored)));
      before += size;
    }
    return jobs;
  }

  override async getJob(id: string) {
    if (!id.startsWith(IN_BACKLOG)) return super.getJob(id);
    const stored = await this.#context.ledger.read(id.slice(IN_BACKLOG.length));
    return stored?.record.state === "ready" ? this.#asWaiting(stored) : undefined;
  }
}

export function boardQueue(context: Context, name: QueueName): BullMQAdapter {
  if (name === "dead-letter") return new DeadLetters(context, name);
  if (name === "submit" || name === "render") return new QueueWithBacklog(context, name);
  return new BoardQueue(context, name);
}
