import type { ChildProcess } from "node:child_process";
import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { Refusal } from "../../base/errors.ts";
import { forkBeside } from "../../base/own-process.ts";
import { BadStyle } from "../styles/style.ts";
import type { Tasks } from "./tasks.ts";

/*
 * Styles are drawn in processes of their own, one task at a time in each. So a style that crashes or hangs one costs
 * one task, and the worker goes on renewing its leases meanwhile.
 */

export interface Request {
  task: keyof Tasks;
  args: unknown[];
}

export interface Reply {
  result?: unknown;
  failure?: { message: string; blames?: "style" | "input"; line?: number };
  /** The process ends after this reply. */
  isSpent?: true;
}

export const HEARTBEAT = "working";

const IDLE_MS = 30_000;
/** A process's own watchdog cannot run while it is stuck in JavaScript. Then its heartbeat stops too. */
const LONGEST_SILENCE_MS = 10_000;

/** Short tasks have processes of their own, so that `check` and previews do not wait behind videos. */
const limits = { videos: pLimit(availableParallelism()), others: pLimit(availableParallelism()) };
const idle = new Map<ChildProcess, NodeJS.Timeout>();

function start(): ChildProcess {
  const child = forkBeside(import.meta.url, "renderer-process", {
    execArgv: ["--max-old-space-size=256", "--max-semi-space-size=8", "--expose-gc"],
    // Otherwise each thread keeps its own spare memory, and glibc keeps every freed frame.
    env: { UV_THREADPOOL_SIZE: "1", MALLOC_ARENA_MAX: "1", MALLOC_MMAP_THRESHOLD_: "5500000" },
  });
  const forget = () => {
    clearTimeout(idle.get(child));
    idle.delete(child);
  };
  return child.on("exit", forget).on("error", forget);
}

function take(): ChildProcess {
  const [child = start(), timer] = [...idle].at(-1) ?? [];
  clearTimeout(timer);
  idle.delete(child);
  child.ref();
  child.channel?.ref();
  return child;
}

/** An idle process does not keep its parent from exiting, and ends when its parent does. */
function giveBack(child: ChildProcess): void {
  child.unref();
  child.channel?.unref();
  const retire = () => {
    idle.delete(child);
    child.kill("SIGKILL");
  };
  idle.set(child, setTimeout(retire, IDLE_MS).unref());
}

/** Starts two processes ahead of their first tasks, so that they load while the caller reads its files. */
export function warmRenderers(): void {
  while (idle.size < Math.min(2, availableParallelism())) giveBack(start());
}

function ask(request: Request, signal?: AbortSignal): Promise<Reply> {
  signal?.throwIfAborted();
  const child = take();
  return new Promise((resolve, reject) => {
    let cause: unknown;
    const stop = (reason: unknown) => {
      cause ??= reason;
      child.kill("SIGKILL");
    };
    const stuck = new BadStyle(`reading it takes more than ${LONGEST_SILENCE_MS / 1000} s, the limit`);
    // Started by the first heartbeat, since a busy machine may take long to load a process.
    let timer: NodeJS.Timeout | undefined;
    const onAbort = () => stop(signal?.reason);
    const finish = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", onAbort);
      child.off("message", onMessage).off("close", onClose).off("error", stop);
    };
    const onMessage = (reply: Reply | typeof HEARTBEAT) => {
      if (cause) return;
      if (reply === HEARTBEAT) {
        timer = timer?.refresh() ?? setTimeout(stop, LONGEST_SILENCE_MS, stuck);
        return;
      }
      finish();
      if (!reply.isSpent) giveBack(child);
      resolve(reply);
    };
    const onClose = (status: number | null, name: string | null) => {
      finish();
      reject(cause ?? new Error(`The renderer's process crashed (${name ?? `status ${status}`}).`));
    };
    signal?.addEventListener("abort", onAbort);
    child.on("message", onMessage).on("close", onClose).on("error", stop);
    child.send(request, () => {});
  });
}

/** Runs a task in a renderer process. It throws a `BadStyle` where the style is at fault. */
export async function inRenderer<Name extends keyof Tasks>(
  task: Name,
  args: Parameters<Tasks[Name]>,
  signal?: AbortSignal,
): Promise<Awaited<ReturnType<Tasks[Name]>>> {
  const { result, failure } = await limits[task === "drawVideo" ? "videos" : "others"](ask, { task, args }, signal);
  if (!failure) return result as Awaited<ReturnType<Tasks[Name]>>;
  const { message, blames, line } = failure;
  throw blames === "style"
    ? new BadStyle(message, line)
    : blames === "input"
      ? new Refusal(message)
      : new Error(message);
}
