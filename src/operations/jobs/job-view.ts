import { toUsd } from "../../base/money.ts";
import { costOf } from "../../lifecycle/advice.ts";
import { choicesFor, targetOf } from "../../lifecycle/choices.ts";
import { inputsOf } from "../../lifecycle/dependencies.ts";
import type { Job } from "../../lifecycle/job.ts";
import { describe } from "../../lifecycle/kinds.ts";
import { hasUnconfirmedTask } from "../../lifecycle/sends.ts";
import { priceBook } from "../../purchase/prices.ts";
import type { Context } from "../../runtime/context.ts";
import { findInputs } from "../../runtime/inputs.ts";
import { slotLinker, videoLinker } from "../reports/links.ts";
import { isoTime, type JobView } from "../views.ts";

const HOLDS = {
  sample: "It is outside the sample.",
  budget: "It is over the catalog's budget for this month.",
  price: "It waits until the provider has reported what the first clips cost.",
};

const ENDINGS = {
  person: "A person decided so.",
  input: "Its clip was rejected or cancelled.",
  superseded: "A newer import superseded it.",
  import: "Its import was cancelled.",
  carried: "It carries the rejection of another video.",
};

function describeCarried({ job, by, at, note }: NonNullable<Job["carried"]>, hasFootage: boolean): string {
  const likeness = hasFootage ? "has the same footage" : "differs only in how its built-in style is drawn";
  return `It carries a rejection: ${by} rejected ${job} at ${isoTime(at)}, which ${likeness}.${note ? ` Note: ${note}` : ""}`;
}

export function reasonOf(job: Job, input?: Job): string | null {
  const aboutInput = input ? `, which is ${input.state}. ${reasonOf(input) ?? ""}`.trimEnd() : ".";
  if (job.hold === "input") return `It waits for its clip${aboutInput}`;
  if (job.hold) return HOLDS[job.hold];
  if (job.state === "complete" && input?.earlier) return `It stays as it is until it has its new clip${aboutInput}`;
  if (job.awaitsApproval) {
    const isUnconfirmed = hasUnconfirmedTask(job);
    return `It waits for approval${isUnconfirmed ? ", since the provider did not confirm that the attached task is its own" : ""}.`;
  }
  if (job.carried) return describeCarried(job.carried, job.inputs !== undefined);
  if (job.endedBy) return ENDINGS[job.endedBy];
  const wish = job.purchase?.cancelWanted && "It is cancelled if its submit turns out not to be charged.";
  return [job.fault?.message, wish].filter(Boolean).join(" ") || null;
}

/** Views of jobs, with each video's clip looked up. */
export async function jobViews(context: Context, jobs: Job[]): Promise<JobView[]> {
  const { ledger, storage } = context;
  const [find, linkTo, linkToSlot] = await Promise.all([
    findInputs(context, jobs),
    videoLinker(context),
    slotLinker(context),
  ]);
  const inputs = [...new Set(jobs.flatMap((job) => inputsOf(job, find)))];
  const prices = priceBook(ledger);
  const all = await Promise.all([...inputs, ...jobs].map(prices.priced));
  const priced = new Map(all.map((job) => [job.id, job]));
  return all.slice(inputs.length).map((job) => {
    const { ratio, version, locale, variant } = describe(job);
    const own = inputsOf(job, (id) => priced.get(id));
    const [clip] = own;
    const { output } = job;
    // A video whose clip is being made anew cannot be regenerated again.
    const choices = choicesFor(job).filter((action) => action !== "regenerate" || !clip?.earlier);
    return {
      id: job.id,
      kind: job.kind,
      catalog: job.catalog,
      product_id: job.product,
      template: job.template,
      template_version: version ?? null,
      locale: locale ?? null,
      aspect_ratio: ratio,
      variant: variant ?? null,
      state: job.state,
      reason: reasonOf(job, clip),
      error: job.fault?.class ?? null,
      generation: job.generation,
      clip: clip ? { id: clip.id, state: clip.state } : null,
      asset: output
        ? {
            uri: storage.uri(output.key),
            sha256: output.sha256,
            bytes: output.bytes,
            duration: output.duration,
            width: output.width,
            height: output.height,
            has_poster: output.poster !== undefined,
            url: job.state === "complete" ? linkTo(job) : null,
          }
        : null,
      product_url: linkToSlot(job),
      choices,
      costs: Object.fromEntries(choices.map((action) => [action, toUsd(costOf(targetOf(job, own, action), action))])),
      since: isoTime(job.since),
    };
  });
}
