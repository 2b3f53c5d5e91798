import { blobKey, readBlob } from "../evidence/blobs.ts";
import type { Stored } from "../ledger/ledger.ts";
import type { Job } from "../lifecycle/job.ts";
import type { VideoSpec } from "../lifecycle/kinds.ts";
import { renderVideo, type Scene } from "../media/render/render.ts";
import type { Look } from "../plan/wanted.ts";
import type { Context } from "../runtime/context.ts";
import { withLease } from "../runtime/lease.ts";
import { storeOutput } from "../runtime/store-output.ts";
import type { Storage } from "../storage/storage.ts";

/** What is drawn, apart from the files that it is drawn with. */
export function scriptOf({ ratio, duration, locale, captions = {}, look }: VideoSpec) {
  return { ratio, duration, locale, captions, style: look?.style ?? "bold", color: look?.color };
}

/** Draws a video over its photos or its clip. Free, so it is simply done again after a crash. */
export function render(context: Context, due: Stored<Job<"video">>): Promise<void> {
  const { storage } = context;
  return withLease(context, due, (lease) => {
    const { spec, sources, attempts } = lease.stored.record;
    const { logo, font, music } = spec.look as Look;
    const keys = [sources?.clip?.key, font && blobKey(font), music && blobKey(music)];
    return storeOutput(context, lease, { sources, attempt: attempts }, (file) =>
      withFiles(storage, keys, async ([clipFile, fontFile, musicFile]) => {
        const photos = await Promise.all((spec.photos ?? []).map((photo) => readBlob(storage, photo)));
        const scene: Scene = {
          ...scriptOf(spec),
          logo: logo ? await readBlob(storage, logo) : undefined,
          fontFile,
          musicFile,
          source: clipFile ? { clipFile } : { photos },
        };
        await renderVideo(scene, file, lease.signal);
        return true;
      }),
    );
  });
}

function withFiles<T>(
  storage: Storage,
  keys: (string | undefined)[],
  use: (files: (string | undefined)[]) => Promise<T>,
): Promise<T> {
  if (keys.length === 0) return use([]);
  const [key, ...rest] = keys;
  const withRest = (file?: string) => withFiles(storage, rest, (files) => use([file, ...files]));
  return key ? storage.withFile(key, withRest) : withRest();
}
