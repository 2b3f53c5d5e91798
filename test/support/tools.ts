import { findProgram } from "../../scripts/tool-paths.js";

/** A program on PATH or in .tools. Tests that need a missing one skip, except in CI, where that would hide a gap. */
export function findTool(name: string): string | undefined {
  const path = findProgram(name);
  if (!path && process.env.CI) throw new Error(`${name} is missing, and CI skips no test. \`npm test\` installs it.`);
  return path;
}

export function requireTool(name: string): string {
  const path = findTool(name);
  if (!path) throw new Error(`${name} is missing. \`npm test\` installs it.`);
  return path;
}
