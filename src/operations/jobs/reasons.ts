import type { Pause } from "../../evidence/installation-files.ts";
import { pauseHolding } from "../../ledger/installation/pauses.ts";
import { blockerOf } from "../../lifecycle/decisions/choices.ts";
import type { JobLookup } from "../../lifecycle/dependencies.ts";
import { type Job, shownOutput } from "../../lifecycle/job.ts";
import { KINDS } from "../../lifecycle/kinds.ts";
import { hasUnconfirmedTask } from "../../lifecycle/sends.ts";
import { isoTime } from "../views.ts";

const HOLDS = {
  sample: "It is outside the sample.",
  budget: "It is over the catalog's budget for this month.",
  price: "It waits until the provider has reported what the first ones cost.",
};

const ENDINGS = {
  person: "A person decided so.",
  input: "What it is made from was rejected or cancelled.",
  superseded: "A newer import superseded it.",
  import: "Its import was cancelled.",
  unneeded: "A person gave up every video that needs it, so it was not bought.",
  carried: "It carries the rejection of another video.",
};

function describeCarried({ job, by, at, note }: NonNullable<Job["carried"]>, hasFootage: boolean): string {
  const likeness = hasFootage ? "has the same footage" : "differs only in how its built-in style is drawn";
  return `It carries a rejection: ${by} rejected ${job} at ${isoTime(at)}, which ${likeness}.${note ? ` Note: ${note}` : ""}`;
}

const STALE = "It was bought from an input that has changed since.";

/** Why the job is where it is, for a person. Null where its state says it all. */
export function reasonOf(job: Job, pauses: Record<string, Pause>, find: JobLookup = () => undefined): string | null {
  const about = (input: Job) =>
    `${KINDS[input.kind].noun}, which is ${input.state}. ${reasonOf(input, pauses) ?? ""}`.trimEnd();
  const paused = pauseHolding(job, pauses);
  if (paused) return `It waits for ${paused}, which is paused: ${pauses[paused]?.message}`;
  if (job.hold === "input") {
    const blocker = blockerOf(job, find);
    return `It waits for its ${blocker ? about(blocker) : "inputs."}`;
  }
  if (job.hold) return HOLDS[job.hold];
  const clip = job.purchase ? undefined : find(job.inputs?.clip ?? "");
  if (job.state === "complete" && clip?.earlier) return `It stays as it is until it has its new ${about(clip)}`;
  if (job.stale && job.output) return STALE;
  if (job.endedBy === "input" && clip && !shownOutput(clip)) return "Its clip was rejected or cancelled.";
  if (job.awaitsApproval) {
    const isUnconfirmed = hasUnconfirmedTask(job);
    return `It waits for approval${isUnconfirmed ? ", since the provider did not confirm that the attached task is its own" : ""}.`;
  }
  if (job.carried) return describeCarried(job.carried, job.inputs?.clip !== undefined);
  if (job.endedBy) return ENDINGS[job.endedBy];
  const wish = job.purchase?.cancelWanted && "It is cancelled if its submit turns out not to be charged.";
  return [job.fault?.message, wish].filter(Boolean).join(" ") || null;
}
