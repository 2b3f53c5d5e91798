import type { Ledger, Stored } from "../ledger/ledger.ts";
import type { JobLookup } from "../lifecycle/dependencies.ts";
import { inputIdsOf, type Job, type Seed } from "../lifecycle/job.ts";
import type { Context } from "./context.ts";
import { findJobRecords } from "./ended.ts";

/** Reads the jobs that `jobs` are made from. `stored` is for a commit that must find them unchanged. */
export async function readInputs(ledger: Ledger, jobs: Seed[]): Promise<{ find: JobLookup; stored: Stored[] }> {
  const inputs = await ledger.readMany([...new Set(jobs.flatMap(inputIdsOf))]);
  return { find: (id) => inputs.get(id)?.record, stored: [...inputs.values()] };
}

/** To look at, with their own inputs, whether or not they have left Redis. */
export async function findInputs(context: Context, jobs: Seed[]): Promise<JobLookup> {
  const found = new Map<string, Job>();
  for (let next = jobs; next.length > 0; ) {
    const ids = [...new Set(next.flatMap(inputIdsOf))].filter((id) => !found.has(id));
    const inputs = [...(await findJobRecords(context, ids)).values()];
    for (const input of inputs) found.set(input.id, input);
    next = inputs.filter((input) => input.inputs);
  }
  return (id) => found.get(id);
}
