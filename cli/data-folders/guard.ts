import { dirname, join, resolve } from "node:path";
import { messageOf, Refusal } from "../../src/base/errors.ts";
import { nameKey } from "../../src/base/hash.ts";
import type { Plan } from "../../src/plan/plan.ts";
import { type Config, DEFAULT_DATA_DIR } from "../config.ts";
import { say } from "../output.ts";
import { FileLock, LockHeld } from "../redis/file-lock.ts";
import { makeStateFolder, notedDataFolders } from "./notes.ts";
import { isPaidPlan, type PaidHistory, readPaidHistory } from "./paid-history.ts";

/**
 * Refuses a paid plan in the default data folder when its catalog was bought in another: this folder has neither those
 * intents nor that spend, so it would buy everything again. `files` are the paths of the plan and the catalog.
 * A catalog's name stands for its stored plan.
 * Call the result once the import is filed. Until then, the catalog's first import in any other folder waits.
 */
export async function guardDataFolder(config: Config, plan: Plan | string, files: string[]): Promise<() => void> {
  if (config.s3 || (typeof plan !== "string" && !isPaidPlan(plan))) return () => {};
  const catalog = typeof plan === "string" ? plan : plan.catalog;
  const readOwn = () => readPaidHistory(config.dataDir, config.prefix, catalog);
  const own = await readOwn();
  if (!own && typeof plan === "string") return () => {};
  const lock = own ? undefined : await lockCatalog(config, catalog);
  try {
    // A command in this same folder may have filed an import while this one waited for the lock.
    if (!config.isDataDirGiven) await refuseIfBoughtElsewhere(config, catalog, files, own ?? (await readOwn()));
  } catch (error) {
    lock?.close();
    throw error;
  }
  return () => lock?.close();
}

/** Undefined where no lock can be had, as with a read-only home, which must not stop a run. */
async function lockCatalog({ prefix, isDataDirGiven }: Config, catalog: string): Promise<FileLock | undefined> {
  let lock: FileLock | undefined;
  try {
    lock = new FileLock(join(await makeStateFolder("locks"), nameKey(`${prefix} ${catalog}`)));
    await lock.take("exclusive");
    return lock;
  } catch (error) {
    lock?.close();
    if (error instanceof LockHeld && !isDataDirGiven) throw error;
    return undefined;
  }
}

async function refuseIfBoughtElsewhere(config: Config, catalog: string, files: string[], own?: PaidHistory) {
  const subject = `The catalog ${JSON.stringify(catalog)}`;
  const noted = await notedDataFolders();
  const found: PaidHistory[] = [];
  for (const dataDir of new Set([...noted.keys(), ...files.flatMap(defaultFoldersAbove)])) {
    const history = await readPaidHistory(dataDir, config.prefix, catalog).catch((error) => {
      throw refusal(config, dataDir, `${subject} may have been bought in ${dataDir} (${messageOf(error)}).`);
    });
    if (history) found.push(history);
  }
  const openedAt = ({ inode }: PaidHistory) =>
    Math.min(...found.flatMap((path) => (path.inode === inode ? (noted.get(path.dataDir) ?? []) : [])));

  // The folder with the most imports is the one to name.
  found.sort((a, b) => b.imports.length - a.imports.length || openedAt(a) - openedAt(b));
  for (const other of found.filter(({ inode }) => inode !== own?.inode)) {
    const { dataDir, imports } = other;
    if (!own) throw refusal(config, dataDir, `${subject} was already bought in the data folder ${dataDir}.`);
    if (own.imports[0] === imports[0]) {
      // Of a folder and its copy, the one with later imports goes on, or else the one that was opened first.
      const hasAll = imports.every((id, index) => id === own.imports[index]);
      if (hasAll && (own.imports.length > imports.length || openedAt(own) < openedAt(other))) continue;
      throw refusal(config, dataDir, `${subject} is bought in ${dataDir}, another copy of this data folder.`);
    }
    // Two shops may share a catalog's name, and starting the second apart must not stop the first.
    say(`${subject} is also bought in ${dataDir}, on a budget of its own. If that is meant, set REELQUEUE_DATA_DIR.`);
  }
}

/** Finds a folder that has no note: one that was moved, or that only an earlier version has opened. */
function defaultFoldersAbove(path: string): string[] {
  const parent = dirname(resolve(path));
  return parent === path ? [] : [join(parent, DEFAULT_DATA_DIR), ...defaultFoldersAbove(parent)];
}

function refusal({ dataDir }: Config, other: string, finding: string): Refusal {
  return new Refusal(
    [
      `${finding} Working in ${dataDir} could pay for its clips again, so nothing was started.`,
      `  To go on there, set REELQUEUE_DATA_DIR=${shellWord(other)}`,
      `  To buy apart, on a budget of its own, set REELQUEUE_DATA_DIR=${shellWord(dataDir)} or rename the plan's catalog.`,
    ].join("\n"),
  );
}

function shellWord(path: string): string {
  return /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
}
