import { liveImports } from "../ledger/imports.ts";
import { pageOf } from "../ledger/indexes.ts";
import { keys } from "../ledger/keys.ts";
import { BATCH, type Change, type Stored } from "../ledger/ledger.ts";
import type { Clip, Video } from "../lifecycle/job.ts";
import { followClip } from "../lifecycle/ownership.ts";
import { advance, record, type Why } from "../runtime/advance.ts";
import { type Context, clockOf } from "../runtime/context.ts";

/** What the next page of a clip's videos must do to follow it. `next` is where a further page starts. */
async function videosFollowing(context: Context, clip: Clip, after?: string) {
  const { ledger } = context;
  const ids = await pageOf(ledger, keys.videosOfClip(clip.id), after, BATCH);
  const videos = [...(await ledger.readMany<Video>(ids)).values()];
  // A video that waits for its clip follows it, whoever wants it.
  const unsure = videos.flatMap(({ record: video }) => (video.hold === "clip" ? [] : video.imports));
  const live = await liveImports(ledger, [...new Set(unsure)]);
  const changes: Change[] = videos
    .map((from) => ({ from, to: followClip(from.record, clip, live, clockOf(context)), event: "followed_clip" }))
    .filter(({ from, to }) => to !== from.record);
  return { videos, changes, next: ids.length < BATCH ? undefined : ids.at(-1) };
}

/** Passes a clip's last change on to its videos. The clip stays due until they all have it. */
export async function tellVideos(context: Context, due: Stored<Clip>): Promise<void> {
  let clip: Stored<Clip> | undefined = due;
  let after: string | undefined;
  while (clip?.record.videosBehind) {
    const { changes, next } = await videosFollowing(context, clip.record, after);
    if (!next) changes.push({ from: clip, to: { ...clip.record, videosBehind: undefined }, event: "told_videos" });
    const written = await record(context, changes, { unchanged: [clip] });
    if (written !== "conflict" && !next) return;
    if (written === "conflict") clip = await context.ledger.read<Clip>(clip.record.id);
    after = written === "conflict" ? undefined : next;
  }
}

/** Records a clip's change and its videos' in one write. False, with nothing written, when that cannot be done. */
export async function recordWithVideos(context: Context, from: Stored, to: Clip, why: Why): Promise<boolean> {
  const { videos, changes, next } = await videosFollowing(context, to);
  const own = { from, to: { ...to, videosBehind: undefined }, ...why };
  return !next && (await record(context, [own, ...changes], { unchanged: videos })) !== "conflict";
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
