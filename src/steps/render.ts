import { blobKey, readBlob } from "../evidence/blobs.ts";
import { designOf } from "../evidence/designs.ts";
import type { Stored } from "../ledger/ledger.ts";
import type { Job } from "../lifecycle/job.ts";
import { captionsOf } from "../lifecycle/kinds.ts";
import { markAsGenerated } from "../media/render/provenance.ts";
import { renderVideo, scriptOf } from "../media/render/render.ts";
import type { Look } from "../plan/wanted.ts";
import { readUsedOutput } from "../purchase/requests.ts";
import type { Context } from "../runtime/context.ts";
import { withLease } from "../runtime/lease.ts";
import { storeOutput } from "../runtime/store-output.ts";

/** Draws a video in its style. Free, so it is simply done again after a crash. */
export function render(context: Context, due: Stored<Job<"video">>): Promise<void> {
  const { storage } = context;
  const read = (sha256: string) => readBlob(storage, sha256);
  const withFile = <Result>(key: string | undefined, use: (file?: string) => Promise<Result>) =>
    key ? storage.withFile(key, use) : use();

  return withLease(context, due, (lease) => {
    const job = lease.stored.record;
    const { spec, inputs, sources, attempts } = job;
    const { clip, photo, voice } = sources ?? {};
    const look = spec.look as Look;
    return storeOutput(context, lease, { sources, attempt: attempts }, async (file) => {
      const photos = (spec.photos ?? []).map((own, at) =>
        photo && at === 0 ? readUsedOutput(context, photo) : read(own),
      );
      const [design, ...pictures] = await Promise.all([designOf(look, read), ...photos]);
      const video = {
        design,
        script: scriptOf({ ...spec, inputs, captions: captionsOf(job) }, voice),
        photos: pictures,
      };
      const { posterAt, problems } = await withFile(clip?.key, (clipFile) =>
        withFile(voice?.key, (voiceFile) =>
          withFile(look.music && blobKey(look.music), (musicFile) =>
            renderVideo({ ...video, clipFile, voiceFile, musicFile }, file, lease.signal),
          ),
        ),
      );
      if (clip || photo || voice) await markAsGenerated(file);
      return { posterAt, flaws: problems.map(({ caption, problem }) => `the ${caption} ${problem}`) };
    });
  });
}
