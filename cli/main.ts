#!/usr/bin/env node
import { setFlagsFromString } from "node:v8";
import { CommanderError } from "commander";
import { messageOf, Refusal, Unreachable } from "../src/base/errors.ts";
import { EXIT, printJsonUnlessAnswered, say } from "./output.ts";
import { createProgram } from "./program.ts";

/** A fault of ours, as sysexits.h has it, so that no script takes it for one of the four outcomes. */
const SOFTWARE_FAULT = 70;

async function explain(error: unknown): Promise<[status: number, message: string]> {
  const { DiskFull, isOutOfSpace } = await import("../src/storage/disk-space.ts");
  if (isOutOfSpace(error)) {
    const cause = error instanceof DiskFull ? error.message : `A disk is full (${messageOf(error)}).`;
    return [EXIT.unreachable, `${cause} Make room, then run the same command again.`];
  }
  if (error instanceof Refusal) return [EXIT.refused, error.message];
  if (error instanceof Unreachable) return [EXIT.unreachable, error.message];
  const { isRedisFull, isRedisOutage } = await import("../src/ledger/redis/connection.ts");
  if (isRedisOutage(error)) return [EXIT.unreachable, `Redis stopped answering (${messageOf(error)}).`];
  if (isRedisFull(error)) return [EXIT.unreachable, "Redis is out of memory. Raise its maxmemory."];
  // The system's own message names the call and the path.
  if (error instanceof Error && "syscall" in error) return [EXIT.refused, error.message];
  return [SOFTWARE_FAULT, (error instanceof Error && error.stack) || messageOf(error)];
}

process.stdout.on("error", ({ code }: NodeJS.ErrnoException) => {
  // A reader such as `head` may leave early.
  if (code !== "ENOSPC" && code !== "EDQUOT") process.exit(EXIT.done);
  say("reelqueue: The disk that standard output goes to is full.");
  process.exit(EXIT.unreachable);
});
// A log file on a full disk must not end the command, or change its status.
process.stderr.on("error", () => {});

// V8 would let the heap grow to four times what is in use, which for a large catalog is a gigabyte.
setFlagsFromString("--heap-growing-percent=50");

const program = createProgram();
try {
  await program.parseAsync();
} catch (error) {
  const isUsage = error instanceof CommanderError;
  const [status, message] = isUsage ? [error.exitCode && EXIT.refused, error.message] : await explain(error);
  process.exitCode = status;
  if (!isUsage) say(`reelqueue: ${message}`);
  if (status !== EXIT.done && process.argv.includes("--json")) await printJsonUnlessAnswered({ error: message });
}
// The work is recorded. Idle sockets and timers of libraries are no reason to stay.
process.stdout.write("", () => process.stderr.write("", () => process.exit()));
