import { setTimeout as sleep } from "node:timers/promises";
import { Unreachable } from "../base/errors.ts";
import type { Service } from "../operations/service.ts";
import type { ImportView } from "../operations/views.ts";

const FIRST_WAIT_MS = 50;
const LONGEST_WAIT_MS = 1000;
/** A restart or a failover passes sooner than this. */
const LONGEST_OUTAGE_MS = 60_000;

export interface WaitOptions {
  signal?: AbortSignal;
  onProgress?(view: ImportView): void;
}

/** Resolves once nothing more can move without a person. */
export async function waitForImport(
  service: Pick<Service, "getImport">,
  id: string,
  { signal, onProgress }: WaitOptions = {},
): Promise<ImportView> {
  const startedAt = performance.now();
  for (let answeredAt = startedAt; ; ) {
    try {
      const view = await service.getImport(id);
      answeredAt = performance.now();
      onProgress?.(view);
      if (view.settled) return view;
    } catch (error) {
      if (!(error instanceof Unreachable) || performance.now() - answeredAt > LONGEST_OUTAGE_MS) throw error;
    }
    await sleep(Math.min(FIRST_WAIT_MS + (performance.now() - startedAt) / 200, LONGEST_WAIT_MS), undefined, {
      signal,
    });
  }
}
