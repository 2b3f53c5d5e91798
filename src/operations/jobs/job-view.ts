import { toUsd } from "../../base/money.ts";
import type { Pause } from "../../evidence/installation-files.ts";
import { pauseHolding, readPauses } from "../../ledger/pauses.ts";
import { costOf } from "../../lifecycle/decisions/advice.ts";
import { blockerOf, choicesFor, targetOf } from "../../lifecycle/decisions/choices.ts";
import { type JobLookup, jobsBehind } from "../../lifecycle/dependencies.ts";
import { type Job, shownOutput } from "../../lifecycle/job.ts";
import { captionsOf, describe, KINDS, promptOf } from "../../lifecycle/kinds.ts";
import { collectedSend, hasUnconfirmedTask } from "../../lifecycle/sends.ts";
import { BadRow } from "../../plan/texts/product-texts.ts";
import type { PaidKind } from "../../plan/wanted.ts";
import { priceBook } from "../../purchase/budget/prices.ts";
import type { Context } from "../../runtime/context.ts";
import { findInputs } from "../../runtime/inputs.ts";
import { fileNameOf } from "../reports/file-names.ts";
import { slotLinker, videoLinker } from "../reports/links.ts";
import { isoTime, type JobView } from "../views.ts";
import { productFinder } from "./search.ts";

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

/** The job's texts, or their drafts where the plan's Liquid cannot finish them. Its step then says why. */
export function textsOf(job: Job) {
  const of = (one: Job) => ({ prompt: promptOf(one) ?? null, captions: captionsOf(one) ?? null });
  try {
    // What was sent, also where a person has let the output stand for newer inputs.
    return of({ ...job, sources: collectedSend(job)?.sources ?? job.sources });
  } catch (error) {
    if (error instanceof BadRow) return of({ ...job, sources: undefined });
    throw error;
  }
}

export function reasonOf(job: Job, pauses: Record<string, Pause>, find: JobLookup = () => undefined): string | null {
  const about = (input: Job) =>
    `${KINDS[input.kind].noun}, which is ${input.state}. ${reasonOf(input, pauses) ?? ""}`.trimEnd();
  const paused = pauseHolding(job, pauses);
  if (paused) return `It waits for ${paused}, which is paused: ${pauses[paused]?.message}`;
  const [blocker, clip] = [job.hold === "input" && blockerOf(job, find), !job.purchase && find(job.inputs?.clip ?? "")];
  if (job.hold === "input") return `It waits for its ${blocker ? about(blocker) : "inputs."}`;
  if (job.hold) return HOLDS[job.hold];
  if (job.state === "complete" && clip && clip.earlier) return `It stays as it is until it has its new ${about(clip)}`;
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

/** Views of jobs, with their inputs looked up. */
export async function jobViews(context: Context, jobs: Job[]): Promise<JobView[]> {
  const { ledger, storage } = context;
  const [find, productOf, pauses, linkTo, linkToSlot] = await Promise.all([
    findInputs(context, jobs),
    productFinder(ledger, jobs),
    readPauses(ledger),
    videoLinker(context),
    slotLinker(context),
  ]);
  const inputs = [...new Set(jobs.flatMap((job) => jobsBehind(job, find)))];
  const prices = priceBook(ledger);
  const all = await Promise.all([...inputs, ...jobs].map(prices.priced));
  const priced = new Map(all.map((job) => [job.id, job]));
  return all.slice(inputs.length).map((job) => {
    const { ratio, version, locale, variant } = describe(job);
    const findPriced = (id: string) => priced.get(id) ?? find(id);
    const [clip, subject] = [job.inputs?.clip, job.inputs?.subject].map((id) => find(id ?? ""));
    const [{ output }, product] = [job, productOf(job)];
    // A video whose clip is being made anew cannot be regenerated again.
    const choices = choicesFor(job).filter((action) => action !== "regenerate" || !clip?.earlier);
    return {
      id: job.id,
      kind: job.kind,
      catalog: job.catalog,
      product_id: job.product,
      product_name: product?.name ?? null,
      unwanted: job.uses ? null : product ? "changed" : "removed",
      template: job.template,
      template_version: version ?? null,
      locale: locale ?? null,
      aspect_ratio: ratio ?? null,
      variant: variant ?? null,
      state: job.state,
      reason: reasonOf(job, pauses, find),
      error: job.fault?.class ?? null,
      generation: job.generation,
      clip: clip ? { id: clip.id, state: clip.state } : null,
      stale: job.stale !== undefined,
      prompt: job.purchase ? textsOf(job).prompt : null,
      text: (output ?? job.earlier)?.text ?? null,
      subject: subject ? { id: subject.id, kind: subject.kind as PaidKind } : null,
      asset: output
        ? {
            uri: storage.uri(output.key),
            file_name: fileNameOf(job, output, product?.name),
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
      costs: Object.fromEntries(
        choices.map((action) => [action, toUsd(costOf(targetOf(job, findPriced, action), action))]),
      ),
      since: isoTime(job.since),
    };
  });
}
