import { toUsd } from "../../base/money.ts";
import { costOf } from "../../lifecycle/advice.ts";
import { type Action, choicesFor, targetOf } from "../../lifecycle/decisions.ts";
import { type Clip, type Job, shapeOf } from "../../lifecycle/job.ts";
import type { Context } from "../../runtime/context.ts";
import { videoLinker } from "../reports/links.ts";
import { isoTime, type JobView } from "../views.ts";

const ENDINGS = {
  person: "A person decided so.",
  clip: "Its clip was rejected or cancelled.",
  superseded: "A newer import superseded it.",
  import: "Its import was cancelled.",
};

export function reasonOf(job: Job, clip?: Clip): string | null {
  if (job.hold === "sample") return "It is outside the sample.";
  if (job.hold === "budget") return "It is over the catalog's budget for this month.";
  if (job.hold === "clip")
    return `It waits for its clip${clip ? `, which is ${clip.state}` : ""}. ${(clip && reasonOf(clip)) ?? ""}`.trim();
  if (job.awaitsApproval) return "It waits for approval.";
  return job.endedBy ? ENDINGS[job.endedBy] : (job.fault?.message ?? null);
}

/** Views of jobs, with each video's clip looked up. */
export async function jobViews(context: Context, jobs: Job[]): Promise<JobView[]> {
  const clips = await context.ledger.readMany<Clip>([
    ...new Set(jobs.flatMap((job) => (job.kind === "video" && job.clip) || [])),
  ]);
  const linkTo = await videoLinker(context);
  return jobs.map((job) => {
    const video = job.kind === "video" ? job : undefined;
    const clip = video?.clip ? clips.get(video.clip)?.record : undefined;
    const { asset } = job;
    const choices = choicesFor(job);
    const priceOf = (action: Action) => toUsd(costOf(clip && targetOf(job, action) === clip.id ? clip : job, action));
    return {
      id: job.id,
      kind: job.kind,
      catalog: job.catalog,
      product_id: job.product,
      template: job.template,
      template_version: video?.version ?? null,
      locale: video?.locale ?? null,
      aspect_ratio: shapeOf(job).ratio,
      variant: video?.variant ?? null,
      state: job.state,
      reason: reasonOf(job, clip),
      error: job.fault?.class ?? null,
      generation: job.generation,
      clip: clip ? { id: clip.id, state: clip.state } : null,
      asset: asset
        ? {
            uri: context.storage.uri(asset.key),
            sha256: asset.sha256,
            bytes: asset.bytes,
            duration: asset.duration,
            width: asset.width,
            height: asset.height,
            has_poster: asset.poster !== undefined,
            url: linkTo(job),
          }
        : null,
      choices,
      costs: Object.fromEntries(choices.map((action) => [action, priceOf(action)])),
      since: isoTime(job.since),
    };
  });
}
