import { readFile } from "node:fs/promises";
import { posix } from "node:path";
import { Refusal } from "../base/errors.ts";

export interface UploadedFile {
  /** As the sender wrote it. It is only ever compared, never opened. */
  name: string;
  path: string;
}

/** Multipart writes a quote or a line break as %22, %0A or %0D, and cannot tell those from the same text in a name. */
function normalised(path: string): string {
  const plain = path.replace(/%(22|0A|0D)/gi, decodeURIComponent).normalize("NFC");
  return posix.normalize(`/${plain.replaceAll("\\", "/")}`);
}

function byBaseName<Item>(items: Item[], pathOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const base = posix.basename(pathOf(item));
    const group = groups.get(base) ?? [];
    groups.set(base, group);
    group.push(item);
  }
  return groups;
}

/** Browsers and curl send a file's name without its folders, and a folder upload adds the folder's own. */
function couldBeSame(one: string, other: string): boolean {
  return one.endsWith(other) || other.endsWith(one);
}

/**
 * Reads the upload that a catalog or a plan means by a path. `namedPaths` gives every path that they name: one upload
 * called 1.jpg must not stand for both red/1.jpg and blue/1.jpg.
 */
export function uploadReader(files: UploadedFile[], namedPaths: () => string[]): (path: string) => Promise<Buffer> {
  const uploads = byBaseName(
    files.map(({ name, path }) => ({ name: normalised(name), path })),
    ({ name }) => name,
  );
  let named: Map<string, string[]> | undefined;
  const standsForOthers = (upload: string, wanted: string) => {
    named ??= byBaseName(namedPaths().map(normalised), (path) => path);
    return named.get(posix.basename(wanted))?.some((path) => path !== wanted && couldBeSame(path, upload));
  };

  return async (written) => {
    const wanted = normalised(written);
    const candidates = (uploads.get(posix.basename(wanted)) ?? []).filter(({ name }) => couldBeSame(name, wanted));
    const exact = candidates.filter(({ name }) => name === wanted);
    const [file, ...others] = exact.length > 0 ? exact : candidates;
    if (!file) throw new Refusal("No file of this name was uploaded. Send it as one of the assets.");
    const bytes = await readFile(file.path);
    let isAmbiguous = exact.length === 0 && standsForOthers(file.name, wanted);
    // A catalog may spell one file's path in two ways, and then it is sent twice.
    for (const other of others) isAmbiguous ||= !bytes.equals(await readFile(other.path));
    if (isAmbiguous)
      throw new Refusal("Several files have this name. Upload each with its relative path as its file name.");
    return bytes;
  };
}
