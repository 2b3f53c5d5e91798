import { access, constants, mkdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { Readable } from "node:stream";
import { fileProblem, Refusal } from "../src/base/errors.ts";

/** Makes the folder that `--out` names or lies in. Call it before the work, so that a bad path costs nothing. */
export async function makeOutFolder(folder: string): Promise<void> {
  try {
    await mkdir(folder, { recursive: true });
    await access(folder, constants.W_OK);
  } catch (error) {
    const cause = isInTheWay(error) ? "a file is in the way" : fileProblem(error);
    throw new Refusal(`The folder ${folder} cannot be written: ${cause}. Name another with --out.`);
  }
}

export async function writeOutFile(path: string, content: string | Buffer, { overwrite = true } = {}): Promise<void> {
  await makeOutFolder(dirname(path));
  await writeFile(path, content, { flag: overwrite ? "w" : "wx" }).catch((error) => {
    const problem = isInTheWay(error) ? "exists" : `cannot be written: ${fileProblem(error)}`;
    throw new Refusal(`${path} ${problem}. Name another file with --out.`);
  });
}

/** The file appears only once it is whole. Returns its size. */
export async function streamOutFile(path: string, open: () => Promise<Readable>): Promise<number> {
  const draft = `${path}.${process.pid}.part`;
  await writeOutFile(draft, "");
  try {
    await writeFile(draft, await open());
    await rename(draft, path).catch((error) => {
      throw new Refusal(`${path} cannot be written: ${fileProblem(error)}. Name another file with --out.`);
    });
    return (await stat(path)).size;
  } finally {
    await rm(draft, { force: true });
  }
}

function isInTheWay(error: unknown): boolean {
  return ["EEXIST", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "");
}
