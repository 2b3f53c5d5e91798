import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { projectRoot, toolsFolder } from "../../scripts/tool-paths.js";

/** The compiled product that tests, drills and benchmarks start as a process. */
export const buildFolder = () => process.env.TESTED_BUILD ?? join(projectRoot, "dist");

/** Vitest's global set-up: a build of this run's own, so that it is never stale, nor replaced under a running test. */
export default function buildForThisRun() {
  const folder = join(toolsFolder, "builds", String(process.pid));
  execFileSync(process.execPath, [join(projectRoot, "scripts/build.js"), folder, "--noCheck"], { stdio: "inherit" });
  process.env.TESTED_BUILD = folder;
  return () => rmSync(folder, { recursive: true, force: true });
}
