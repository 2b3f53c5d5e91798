import type { QueueName } from "./names.ts";

export interface RecordVersion {
  id: string;
  epoch: number;
  revision: number;
}

/** The same for everyone who wakes this revision, so that BullMQ drops the repeats. It refuses colons in ids. */
export function wakeUpId(queue: QueueName, { id, epoch, revision }: RecordVersion): string {
  return `${queue}-${id}-e${epoch.toString(36)}-r${revision}`;
}

export function chunkId(revision: RecordVersion, chunk: number): string {
  return `${wakeUpId("validate", revision)}-${chunk}`;
}

export function deadLetterId(id: string): string {
  return `dead-${id}`;
}
