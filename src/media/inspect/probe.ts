import { stat } from "node:fs/promises";
import type { Input } from "mediabunny";
import { messageOf } from "../../base/errors.ts";
import { lazily } from "../../base/lazy.ts";

export interface VideoFacts {
  /** Seconds of picture, however long the sound runs. */
  duration: number;
  /** As displayed: after rotation and pixel aspect. */
  width: number;
  height: number;
  hasAudio: boolean;
}

const mediabunny = lazily<typeof import("mediabunny")>("mediabunny");

export class UnreadableVideo extends Error {}

/**
 * Reads the headers only, of a file or of its bytes. A fault of the disk is thrown as it is, since it says nothing
 * about the video.
 */
export async function probeVideo(video: string | Buffer): Promise<VideoFacts> {
  const isFile = typeof video === "string";
  if ((isFile ? (await stat(video)).size : video.length) === 0) throw new UnreadableVideo("the video file is empty");
  const { BufferSource, FilePathSource, Input, MATROSKA, MP4, QTFF, WEBM } = mediabunny();
  const source = isFile ? new FilePathSource(video) : new BufferSource(video);
  const input = new Input({ source, formats: [MP4, QTFF, WEBM, MATROSKA] });
  try {
    return await readFacts(input);
  } catch (error) {
    if (error instanceof UnreadableVideo || (error instanceof Error && "syscall" in error)) throw error;
    throw new UnreadableVideo(`the video's headers are damaged: ${messageOf(error)}`);
  } finally {
    input.dispose();
  }
}

async function readFacts(input: Input): Promise<VideoFacts> {
  if (!(await input.canRead())) throw new UnreadableVideo("the file is not an MP4, MOV or WebM video");
  const track = await input.getPrimaryVideoTrack();
  if (!track) throw new UnreadableVideo("the file has no video track, or is cut off before its index");
  const duration = (await track.computeDuration()) - Math.max(0, await track.getFirstTimestamp());
  // The duration is read from the last frame, and is zero where the file ends before it.
  if (!(duration > 0)) throw new UnreadableVideo("the video is cut off: its last frame is missing");
  return {
    duration: Math.round(duration * 1000) / 1000,
    width: await track.getDisplayWidth(),
    height: await track.getDisplayHeight(),
    hasAudio: (await input.getAudioTracks()).length > 0,
  };
}
