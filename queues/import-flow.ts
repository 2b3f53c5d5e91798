import { FlowProducer } from "bullmq";
import { chunkId, type RecordVersion, wakeUpId } from "./ids.ts";
import { KEEP_RECENT, type Queues } from "./queues.ts";

export interface ImportFlow extends RecordVersion {
  label: string;
  /** The chunks that are still to be validated. */
  chunks: number[];
}

export async function addImportFlow(queues: Queues, flow: ImportFlow): Promise<void> {
  const { id, label, chunks } = flow;
  // A producer can get stuck on NOSCRIPT for good, so each flow has its own.
  const producer = new FlowProducer({ connection: queues.connection, prefix: queues.prefix });
  producer.on("error", () => {});
  try {
    await producer.add({
      name: label,
      queueName: "import",
      data: { id },
      opts: { ...KEEP_RECENT, jobId: wakeUpId("import", flow) },
      children: chunks.map((chunk, place) => ({
        name: `${label} · chunk ${chunk + 1}`,
        queueName: "validate",
        data: { id, chunk },
        // Every import's first chunk goes before any import's second, so a small one is not stuck behind a large one.
        opts: { ...KEEP_RECENT, jobId: chunkId(flow, chunk), priority: place + 1 },
      })),
    });
  } finally {
    await producer.close();
  }
}

/** Whether the parent will still run, with every open chunk before it. */
export async function isFlowAlive(queues: Queues, flow: ImportFlow): Promise<boolean> {
  const parent = wakeUpId("import", flow);
  if ((await queues.get("import").getJobState(parent)) !== "waiting-children") return queues.isAlive("import", parent);
  const children = await Promise.all(flow.chunks.map((chunk) => queues.isAlive("validate", chunkId(flow, chunk))));
  return children.length > 0 && children.every(Boolean);
}

/** Takes its children with it. BullMQ keeps it while one of them is running, which does no harm. */
export async function removeImportFlow(queues: Queues, flow: RecordVersion): Promise<void> {
  await queues.get("import").remove(wakeUpId("import", flow));
}

/** Those of any revision that have ended, or that only show its progress. */
export async function removeParents(queues: Queues, id: string): Promise<void> {
  const queue = queues.get("import");
  const jobs = await queue.getRanges(["completed", "failed", "delayed"], 0, -1);
  await Promise.all(jobs.filter((jobId) => jobId.includes(id)).map((jobId) => queue.remove(jobId)));
}
