import type { Clip } from "../../lifecycle/job.ts";
import type { Context } from "../../runtime/context.ts";
import { blobKey } from "../../storage/blob-key.ts";
import { readJob } from "./find-jobs.ts";

/** Storage keys. A job has no video until one is stored, and no poster unless its frames were decoded. */
export interface JobMedia {
  video?: string;
  poster?: string;
  photo?: string;
}

/** What there is to look at for a job in any state, for those who have signed in. */
export async function mediaOf(context: Context, id: string): Promise<JobMedia> {
  const { record: job } = await readJob(context, id);
  const clip = job.kind === "clip" ? job : job.clip && (await context.ledger.read<Clip>(job.clip))?.record;
  const photo = clip ? clip.shot.image : job.kind === "video" && job.photos?.[0];
  return { video: job.asset?.key, poster: job.asset?.poster, photo: photo ? blobKey(photo) : undefined };
}
