import { liveImports, pageOf } from "../ledger/imports.ts";
import { keys } from "../ledger/keys.ts";
import { BATCH, type Change, type Stored } from "../ledger/ledger.ts";
import type { Clip, Video } from "../lifecycle/job.ts";
import { followClip } from "../lifecycle/wanting.ts";
import { advance, record } from "./advance.ts";
import { type Context, clockOf } from "./context.ts";

/** Passes a clip's last change on to its videos. The clip stays due until they all have it. */
export async function tellVideos(context: Context, due: Stored<Clip>): Promise<void> {
  const { ledger } = context;
  let clip: Stored<Clip> | undefined = due;
  let after: string | undefined;
  while (clip?.record.videosBehind) {
    const ids = await pageOf(ledger, keys.videosOfClip(clip.record.id), after, BATCH);
    const videos = [...(await ledger.readMany<Video>(ids)).values()];
    const live = await liveImports(ledger, [...new Set(videos.flatMap((video) => video.record.imports))]);
    const changes: Change[] = [];
    for (const from of videos) {
      const to = followClip(from.record, clip.record, live, clockOf(context));
      if (to !== from.record) changes.push({ from, to, event: "followed_clip" });
    }
    const isLastPage = ids.length < BATCH;
    if (isLastPage) changes.push({ from: clip, to: { ...clip.record, videosBehind: undefined }, event: "told_videos" });
    const written = await record(context, changes, { unchanged: [clip] });
    if (written !== "conflict" && isLastPage) return;
    if (written === "conflict") clip = await ledger.read<Clip>(clip.record.id);
    after = written === "conflict" ? undefined : ids.at(-1);
  }
}

/** For a video that comes back after its clip has moved on without it. */
export async function catchUpWithClip(context: Context, video: Stored<Video>): Promise<void> {
  const { ledger } = context;
  const clip = video.record.clip && (await ledger.read<Clip>(video.record.clip));
  if (!clip) return;
  const live = await liveImports(ledger, video.record.imports);
  await advance(context, video, { event: "followed_clip", fromEvidence: true }, (now, clock) =>
    followClip(now, clip.record, live, clock),
  );
}
