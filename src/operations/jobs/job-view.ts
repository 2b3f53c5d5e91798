import { toUsd } from "../../base/money.ts";
import { readPauses } from "../../ledger/installation/pauses.ts";
import { costOf } from "../../lifecycle/decisions/advice.ts";
import { choicesFor, targetOf } from "../../lifecycle/decisions/choices.ts";
import { jobsBehind } from "../../lifecycle/dependencies.ts";
import type { Job } from "../../lifecycle/job.ts";
import { captionsOf, describe, promptOf } from "../../lifecycle/kinds.ts";
import { collectedSend } from "../../lifecycle/sends.ts";
import { BadRow } from "../../plan/texts/product-texts.ts";
import type { PaidKind } from "../../plan/wanted.ts";
import { priceBook } from "../../purchase/budget/prices.ts";
import type { Context } from "../../runtime/context.ts";
import { findInputs } from "../../runtime/inputs.ts";
import { fileNameOf } from "../reports/file-names.ts";
import { slotLinker, videoLinker } from "../reports/links.ts";
import { isoTime, type JobView } from "../views.ts";
import { reasonOf } from "./reasons.ts";
import { productFinder } from "./search.ts";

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
  const findPriced = (id: string) => priced.get(id) ?? find(id);
  return all.slice(inputs.length).map((job) => {
    const { ratio, version, locale, variant } = describe(job);
    const [clip, subject] = [job.inputs?.clip, job.inputs?.subject].map((id) => find(id ?? ""));
    const { output } = job;
    const product = productOf(job);
    const fate = product ? "changed" : "removed";
    // A video whose clip is being made anew cannot be regenerated again.
    const choices = choicesFor(job).filter((action) => action !== "regenerate" || !clip?.earlier);
    return {
      id: job.id,
      kind: job.kind,
      catalog: job.catalog,
      product_id: job.product,
      product_name: product?.name ?? null,
      unwanted: job.uses ? null : fate,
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
