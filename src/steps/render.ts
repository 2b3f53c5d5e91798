import { readBlob } from "../evidence/blobs.ts";
import type { Stored } from "../ledger/ledger.ts";
import type { Video } from "../lifecycle/job.ts";
import { renderVideo, type Scene } from "../media/render/render.ts";
import type { Look, WantedVideo } from "../plan/wanted.ts";
import type { Context } from "../runtime/context.ts";
import { withLease } from "../runtime/lease.ts";
import { storeOutput } from "../runtime/store-output.ts";
import { blobKey } from "../storage/blob-key.ts";
import type { Storage } from "../storage/storage.ts";

/** What is drawn, apart from the files that it is drawn with. */
export function scriptOf({ ratio, duration, locale, captions = {}, look }: WantedVideo) {
  return { ratio, duration, locale, captions, style: look?.style ?? "bold", color: look?.color };
}

/** Draws a video over its photos or its clip. Free, so it is simply done again after a crash. */
export function render(context: Context, due: Stored<Video>): Promise<void> {
  const { storage } = context;
  return withLease(context, due, (lease) => {
    const video = lease.stored.record;
    const { logo, font, music } = video.look as Look;
    const keys = [video.source?.key, font && blobKey(font), music && blobKey(music)];
    return storeOutput(context, lease, { source: video.source, attempt: video.attempts }, (file) =>
      withFiles(storage, keys, async ([clipFile, fontFile, musicFile]) => {
        const photos = await Promise.all((video.photos ?? []).map((photo) => readBlob(storage, photo)));
        const scene: Scene = {
          ...scriptOf(video),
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
