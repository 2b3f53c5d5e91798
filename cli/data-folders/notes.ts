import { existsSync } from "node:fs";
import { lstat, mkdir, readdir, readlink, symlink } from "node:fs/promises";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { nameKey } from "../../src/base/hash.ts";
import type { Config } from "../config.ts";

/**
 * Makes one of this user's own folders, and returns its path. Only the home decides where it is: the XDG variables
 * would give a shell and cron different folders.
 */
export async function makeStateFolder(name: "data-folders" | "locks"): Promise<string> {
  const home = homedir();
  if (!isAbsolute(home) || !existsSync(home)) throw new Error("This user has no home.");
  const folder = join(home, ".local/state/reelqueue", name);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  return folder;
}

/** Notes the data folder as a link, which appears whole and keeps its first date. With no usable home, nothing is noted. */
export async function noteDataFolder({ dataDir, s3 }: Config): Promise<void> {
  if (s3) return;
  await makeStateFolder("data-folders")
    .then((notes) => symlink(dataDir, join(notes, nameKey(dataDir))))
    .catch(() => {});
}

/** When each data folder was first opened. A missing folder keeps its note, since its disk may be mounted again. */
export async function notedDataFolders(): Promise<Map<string, number>> {
  const noted = new Map<string, number>();
  const notes = await makeStateFolder("data-folders").catch(() => undefined);
  if (!notes) return noted;
  for (const entry of await readdir(notes, { withFileTypes: true }).catch(() => [])) {
    const link = join(notes, entry.name);
    if (entry.isSymbolicLink()) noted.set(await readlink(link), (await lstat(link)).mtimeMs);
  }
  return noted;
}
