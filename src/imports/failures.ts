import { afterFailure, type Import } from "../lifecycle/catalogs/import.ts";
import { RETRY_LIMITS } from "../lifecycle/error-classes.ts";
import { type Context, clockOf } from "../runtime/context.ts";
import { faultOf, pauseFor } from "../runtime/faults.ts";

/** Runs a step of an import. What it throws is counted on the import, so that one that always throws stops and says why. */
export async function countingFailures<T>(context: Context, id: string, step: () => Promise<T>): Promise<T> {
  const { ledger } = context;
  const before = await ledger.read<Import>(id);
  try {
    return await step();
  } catch (error) {
    if (context.stopping.aborted) throw error;
    const fault = faultOf(error);
    await pauseFor(context, fault);
    const from = await ledger.read<Import>(id);
    // Chunks that fail together count once.
    const counts =
      RETRY_LIMITS[fault.class] < Number.POSITIVE_INFINITY && from?.record.failures === before?.record.failures;
    if (from && counts && from.record.phase !== "done")
      await ledger.commit([{ from, to: afterFailure(from.record, fault.message, clockOf(context)), event: "failed" }]);
    throw error;
  }
}
