import { blobKey } from "../../evidence/blobs.ts";
import { jobsBehind } from "../../lifecycle/dependencies.ts";
import { describe } from "../../lifecycle/kinds.ts";
import type { Context } from "../../runtime/context.ts";
import { findInputs } from "../../runtime/inputs.ts";
import { fileNameOf } from "../reports/file-names.ts";
import { readJob } from "./find-jobs.ts";
import { productFinder } from "./search.ts";

/** Storage keys. A job has no output until one is stored, and no poster unless its frames were decoded. */
interface JobMedia {
  output?: string;
  /** What a download of the output is called. */
  fileName?: string;
  poster?: string;
  photo?: string;
}

/** What there is to look at for a job in any state, for those who have signed in. */
export async function mediaOf(context: Context, id: string): Promise<JobMedia> {
  const job = await readJob(context, id);
  const inputs = jobsBehind(job, await findInputs(context, [job]));
  const photo = [job, ...inputs].map((one) => describe(one).photo).find(Boolean);
  const fileName = job.output && fileNameOf(job, job.output, (await productFinder(context.ledger, [job]))(job)?.name);
  return { output: job.output?.key, fileName, poster: job.output?.poster, photo: photo ? blobKey(photo) : undefined };
}
