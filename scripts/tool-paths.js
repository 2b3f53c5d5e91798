import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const projectRoot = fileURLToPath(new URL("..", import.meta.url));
export const toolsFolder = join(projectRoot, ".tools");

/** Links to the programs that were asked for, and to nothing else that their packages bring. */
export const toolsBin = join(toolsFolder, "bin");

export function findOnPath(name, path = process.env.PATH ?? "") {
  return path
    .split(delimiter)
    .filter(Boolean)
    .map((folder) => join(folder, name))
    .find(isExecutable);
}

export function findProgram(name) {
  return findOnPath(name) ?? findOnPath(name, toolsBin);
}

function isExecutable(file) {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
