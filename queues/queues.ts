import { Queue } from "bullmq";
import type { Cluster, Redis } from "ioredis";
import { QUEUE_NAMES, type QueueName } from "./names.ts";

/** Enough recent jobs to see in Bull Board what a queue is doing. The ledger has the history. */
export const KEEP_RECENT = { removeOnComplete: { count: 200 }, removeOnFail: { count: 200 } };

export interface WakeUp {
  queue: QueueName;
  jobId: string;
  label: string;
  /** The ledger record to look at. */
  id: string;
  delayMs: number;
}

export class Queues {
  readonly connection: Redis | Cluster;
  /** Hash-tagged, since the queues of a flow must share a cluster slot. */
  readonly prefix: string;
  readonly #queues = new Map<QueueName, Queue>();

  constructor(connection: Redis | Cluster, prefix: string) {
    this.connection = connection;
    this.prefix = `{${prefix}}:queue`;
  }

  get(name: QueueName): Queue {
    let queue = this.#queues.get(name);
    if (!queue) {
      const streams = { events: { maxLen: 100 } };
      queue = new Queue(name, {
        connection: this.connection,
        prefix: this.prefix,
        defaultJobOptions: KEEP_RECENT,
        streams,
      });
      // The command that meets an outage reports it.
      queue.on("error", () => {});
      this.#queues.set(name, queue);
    }
    return queue;
  }

  all(): Queue[] {
    return QUEUE_NAMES.map((name) => this.get(name));
  }

  async wake({ queue, jobId, label, id, delayMs }: WakeUp): Promise<void> {
    await this.get(queue).add(label, { id }, { jobId, delay: delayMs });
  }

  /** Makes sure that a wake-up which is due will run, whatever has been done to it. True when it had to be replaced. */
  async revive(wakeUp: WakeUp): Promise<boolean> {
    if (await this.isAlive(wakeUp.queue, wakeUp.jobId)) return false;
    // Adding an id that BullMQ still has does nothing.
    await this.get(wakeUp.queue).remove(wakeUp.jobId);
    await this.wake(wakeUp);
    return true;
  }

  /** Asked of a job that is overdue, so a delayed one has had its delay tampered with, or no worker to promote it. */
  async isAlive(queue: QueueName, jobId: string): Promise<boolean> {
    return ["waiting", "prioritized", "active"].includes(await this.get(queue).getJobState(jobId));
  }

  async close(): Promise<void> {
    await Promise.all([...this.#queues.values()].map((queue) => queue.close()));
  }
}
