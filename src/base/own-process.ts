import { type ChildProcess, type ForkOptions, fork } from "node:child_process";
import { createRequire } from "node:module";
import { extname } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

/** The descriptor by which a process knows the first of the `files` that it was started with. */
export const FIRST_FILE = 4;

/** Starts the module `name`, which lies beside the module at `url`, as a process that talks by messages alone. */
export function forkBeside(
  url: string,
  name: string,
  { execArgv = [], env }: ForkOptions,
  files: number[] = [],
): ChildProcess {
  const extension = extname(url);
  const entry = fileURLToPath(new URL(`./${name}${extension}`, url));
  // Tests and benchmarks run the source as it is.
  const loader = extension === ".ts" ? ["--import", pathToFileURL(createRequire(entry).resolve("tsx")).href] : [];
  return fork(entry, {
    execArgv: [...loader, ...execArgv],
    env: { ...process.env, ...env },
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc", ...files],
  });
}
