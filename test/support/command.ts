import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { buildFolder } from "./build.ts";
import { until } from "./until.ts";

export interface CommandOptions {
  cwd: string;
  env: Record<string, string | undefined>;
  /** Another entry point than the `reelqueue` command. */
  script?: string;
}

/** Whatever the developer's shell names, a test must never reach their Redis, bucket or provider account. */
const OWN_VARIABLES = /^(REDIS|S3|REELQUEUE|ATLASCLOUD|FAL|REPLICATE|RUNWAY|RUNWAYML|KLING|NODE_EXTRA)_/;
const inherited = () => Object.fromEntries(Object.entries(process.env).filter(([name]) => !OWN_VARIABLES.test(name)));

export type Command = ReturnType<typeof startCommand>;

/** The built product as a real process. */
export function startCommand(
  args: string[],
  { cwd, env, script = join(buildFolder(), "cli/main.js") }: CommandOptions,
) {
  // Commands note their data folder in the home, which must never be the developer's.
  const child = spawn(process.execPath, [script, ...args], { cwd, env: { ...inherited(), HOME: cwd, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const)
    child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  const exited = once(child, "close").then(([status, signal]) => ({
    status,
    signal,
    ...output,
    get json() {
      return JSON.parse(output.stdout);
    },
  }));
  return {
    pid: child.pid,
    output,
    exited,
    /** Waits for a text on standard error. */
    async said(pattern: RegExp) {
      await until(
        () => output.stderr,
        (text) => pattern.test(text) || child.exitCode !== null,
      );
      const match = output.stderr.match(pattern);
      if (!match) throw new Error(`It ended without saying ${pattern}:\n${output.stderr}`);
      return match;
    },
    signal: (name: NodeJS.Signals) => void child.kill(name),
    kill(name: NodeJS.Signals = "SIGKILL") {
      child.kill(name);
      return exited;
    },
  };
}
