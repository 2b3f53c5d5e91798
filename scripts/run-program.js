import { spawnSync } from "node:child_process";
import { projectRoot } from "./tool-paths.js";

export function say(message) {
  console.error(`reelqueue: ${message}`);
}

export function fail(message) {
  say(message);
  process.exit(2);
}

/** Runs a program in the project's folder, on this terminal, and returns its exit status. */
export function run([program, ...args], options = {}) {
  const { status, signal } = spawnSync(program, args, { cwd: projectRoot, stdio: "inherit", ...options });
  if (signal === "SIGINT") process.exit(130);
  return status ?? 1;
}

export function runOrExit(command) {
  const status = run(command);
  if (status !== 0) process.exit(status);
}
