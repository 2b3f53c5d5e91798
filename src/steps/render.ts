import { blobKey, readBlob } from "../evidence/blobs.ts";
import { designOf } from "../evidence/designs.ts";
import type { Stored } from "../ledger/ledger.ts";
import type { Job } from "../lifecycle/job.ts";
import { renderVideo, scriptOf } from "../media/render/render.ts";
import type { Look } from "../plan/wanted.ts";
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
    const { spec, sources, attempts } = lease.stored.record;
    const look = spec.look as Look;
    return storeOutput(context, lease, { sources, attempt: attempts }, async (file) => {
      const video = {
        design: await designOf(look, read),
        script: scriptOf(spec, sources?.clip !== undefined),
        photos: await Promise.all((spec.photos ?? []).map(read)),
      };
      const { posterAt, problems } = await withFile(sources?.clip?.key, (clipFile) =>
        withFile(look.music && blobKey(look.music), (musicFile) =>
          renderVideo({ ...video, clipFile, musicFile }, file, lease.signal),
        ),
      );
      const flaws = problems.map(({ caption, problem }) => `the ${caption} ${problem}`);
      return { posterAt, flaws: flaws.length > 0 ? flaws : undefined };
    });
  });
}
