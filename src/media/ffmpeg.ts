import { spawn } from "node:child_process";
import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { buffer } from "node:stream/consumers";
import pLimit from "p-limit";
import { Refusal } from "../base/errors.ts";

type Frames = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

interface FfmpegOptions {
  /** Seconds from its start until it is killed. */
  timeLimit: number;
  signal?: AbortSignal;
  /** Written to `pipe:0`. A chunk has been sent before the next is asked for, so one buffer can serve for all. */
  input?: Frames;
  onLog?(line: string): void;
}

interface FfmpegResult {
  /** What it wrote to `pipe:1` and `pipe:3`. */
  outputs: [Buffer, Buffer];
  /** Its first complaints, when it exited with an error. */
  failure?: string;
}

const INSTALL: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "brew install ffmpeg",
  win32: "winget install Gyan.FFmpeg",
};
const HOW_TO_INSTALL = `Install it with: ${INSTALL[process.platform] ?? "sudo apt-get install ffmpeg"}`;

/** ffmpeg's exit status after a fourth signal. */
const HARD_EXIT = 123;

/** None of these demuxers follows a reference to another file, as playlists and concat scripts do. */
const DEMUXERS = { video: "mov,matroska", audio: "mp3,mov,aac,wav,flac,ogg" };

/** Without the prefix, a path with a colon or a leading dash would be read as a protocol or an option. */
export function fileUrl(file: string): string {
  return `file:${resolve(file)}`;
}

export function untrustedInput(kind: keyof typeof DEMUXERS, file: string): string[] {
  return ["-protocol_whitelist", "file", "-format_whitelist", DEMUXERS[kind], "-i", fileUrl(file)];
}

const cores = pLimit(availableParallelism());

/**
 * Waits for a free core, and settles only once the process is gone. A bad exit status is a result; being killed or
 * missing is an error.
 */
export function tryFfmpeg(args: string[], options: FfmpegOptions): Promise<FfmpegResult> {
  const { signal } = options;
  return new Promise((finish, fail) => {
    signal?.throwIfAborted();
    const stopWaiting = () => fail(signal?.reason);
    signal?.addEventListener("abort", stopWaiting);
    cores(() => {
      signal?.removeEventListener("abort", stopWaiting);
      return spawnFfmpeg(args, options);
    }).then(finish, fail);
  });
}

async function spawnFfmpeg(args: string[], options: FfmpegOptions): Promise<FfmpegResult> {
  const { timeLimit, signal, input = [], onLog } = options;
  signal?.throwIfAborted();
  const child = spawn("ffmpeg", ["-hide_banner", "-nostdin", "-nostats", "-loglevel", "repeat+level+info", ...args], {
    stdio: ["pipe", "pipe", "pipe", "pipe"],
  });
  let stopReason: unknown;
  const stop = (reason: unknown) => {
    stopReason ??= reason;
    child.kill("SIGKILL");
  };
  const abort = () => stop(signal?.reason);
  const timer = setTimeout(() => stop(new Error(`ffmpeg did not finish within ${timeLimit} s`)), timeLimit * 1000);
  signal?.addEventListener("abort", abort);
  child.on("error", (error: NodeJS.ErrnoException) => {
    stopReason ??= error.code === "ENOENT" ? new Refusal(`ffmpeg is not on PATH. ${HOW_TO_INSTALL}`) : error;
  });

  const log = followLog(child.stderr, onLog);
  feed(child.stdin, input).catch(stop);

  try {
    const [status, first, second] = await Promise.all([
      new Promise<number | null>((closed) => child.on("close", closed)),
      buffer(child.stdout),
      buffer(child.stdio[3] as Readable),
    ]);
    if (stopReason) throw stopReason;
    if (status === null || status === HARD_EXIT || log.caughtSignal) throw new Error("ffmpeg was stopped by a signal");
    return { outputs: [first, second], failure: status === 0 ? undefined : [...log.complaints].join("; ") };
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}

async function feed(stdin: Writable, chunks: Frames): Promise<void> {
  // A broken pipe only means that ffmpeg has stopped reading; its exit status says why.
  stdin.on("error", () => {});
  for await (const chunk of chunks) {
    const broken = await new Promise((sent) => stdin.write(chunk, sent));
    if (broken) return;
  }
  stdin.end();
}

/**
 * ffmpeg catches Ctrl-C and SIGTERM. It then exits with 0, 1 or 255, by its version and how far it had got, and a
 * damaged video can give 1 or 255 too. Only its last line tells them apart.
 */
function followLog(stderr: Readable, onLog: FfmpegOptions["onLog"]) {
  const log = { complaints: new Set<string>(), caughtSignal: false };
  createInterface({ input: stderr }).on("line", (line) => {
    onLog?.(line);
    log.caughtSignal = /Exiting normally, received signal \d+\.$/.test(line);
    const complaint = /^(?:\[.*? @ \w+\] )*\[(?:error|fatal)\] (?:file:.*?: )?(.{1,300})/.exec(line)?.[1];
    // The rest only repeat the cause, with the path of a temporary file.
    if (complaint && !complaint.includes("file:") && log.complaints.size < 2) log.complaints.add(complaint);
  });
  return log;
}

export async function runFfmpeg(args: string[], options: FfmpegOptions): Promise<void> {
  const { failure } = await tryFfmpeg(args, options);
  if (failure !== undefined) throw new Error(`ffmpeg failed: ${failure}`);
}

export async function assertFfmpeg(): Promise<void> {
  const { outputs } = await tryFfmpeg(["-encoders"], { timeLimit: 60 });
  const missing = ["libx264", "aac"].filter((encoder) => !outputs[0].includes(` ${encoder} `));
  if (missing.length > 0) {
    throw new Refusal(`The ffmpeg on PATH has no ${missing.join(" or ")} encoder; a full build has. ${HOW_TO_INSTALL}`);
  }
}
