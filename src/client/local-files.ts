import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { fileProblem, Refusal } from "../base/errors.ts";
import { groupsOf } from "../base/lists.ts";
import { oncePerKey } from "../base/memoize.ts";
import { CATALOG_LIMITS } from "../catalog/limits.ts";
import type { SentCatalog, Submission } from "../operations/preparation/submission.ts";
import { decodePlan, MAX_PLAN_BYTES } from "../plan/read-yaml.ts";

const NO_IMAGE =
  "There is no such file below the catalog's folder, the plan's folder or --images (a folder or a base URL).";
const NO_BRAND_FILE = "There is no such file in or below the plan's folder.";

interface LocalFiles {
  /** A path, or an address to fetch. */
  catalog: string;
  plan?: string;
  /** A path. */
  translations?: string;
  /** A folder, or the base URL, of relative image paths. */
  images?: string;
}

export function isUrl(text: string): boolean {
  return /^https?:\/\//i.test(text);
}

/** Reads a file that the user named. */
export async function readInput(what: string, path: string, mostBytes: number): Promise<Buffer> {
  try {
    if ((await stat(path)).size <= mostBytes) return await readFile(path);
  } catch (error) {
    throw new Refusal(`The ${what} ${path} cannot be read: ${fileProblem(error)}.`);
  }
  throw new Refusal(`The ${what} ${path} is over the limit of ${mostBytes.toLocaleString("en-US")} bytes.`);
}

/** A catalog and its plan from this machine, with the way to the files that they name. The plan is "" where none is given. */
export async function readLocalFiles(
  files: LocalFiles,
): Promise<{ submission: Submission<SentCatalog>; images_base?: string }> {
  // The address is not repeated, since it may hold a password.
  if (!isUrl(files.catalog) && /^[a-z]{2,}:\/\//i.test(files.catalog))
    throw new Refusal("Only an http or https address can be fetched.");
  const catalog = isUrl(files.catalog)
    ? { url: files.catalog }
    : { name: basename(files.catalog), bytes: await readInput("catalog", files.catalog, CATALOG_LIMITS.fileBytes) };
  const plan = files.plan === undefined ? "" : decodePlan(await readInput("plan", files.plan, MAX_PLAN_BYTES));
  const imagesBase = files.images && isUrl(files.images) ? files.images : undefined;
  const imagesFolder = files.images && !imagesBase ? [await existingFolder(files.images)] : [];
  const planFolder = files.plan === undefined ? [] : [await realpath(dirname(files.plan))];
  const catalogFolder = "url" in catalog ? [] : [await realpath(dirname(files.catalog))];
  const allowed = [...new Set([...imagesFolder, ...catalogFolder, ...planFolder])];
  const readBelow = confinedReader(allowed);
  return {
    images_base: imagesBase,
    submission: {
      catalog,
      plan,
      translations: files.translations
        ? await readInput("translations", files.translations, CATALOG_LIMITS.fileBytes)
        : undefined,
      readImage: (path) => readBelow(allowed, path, NO_IMAGE),
      readBrandFile: (path) => readBelow(planFolder, path, NO_BRAND_FILE),
    },
  };
}

async function existingFolder(path: string): Promise<string> {
  if (!(await stat(path).catch(() => undefined))?.isDirectory())
    throw new Refusal(`--images ${path} is neither a folder nor an http(s) URL.`);
  return realpath(path);
}

function isBelow(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

const inAnyCase = (name: string) => name.normalize().toLowerCase();

/** Windows and macOS find a file in any letter case, and catalogs are written there. */
function caseFinder(): (folder: string, path: string) => Promise<string[]> {
  const namesIn = oncePerKey(async (folder) => groupsOf(await readdir(folder).catch(() => []), inAnyCase));
  return async (folder, path) => {
    let found = [folder];
    for (const part of relative(folder, join(folder, path)).split(sep)) {
      const below = found.map(async (at) =>
        ((await namesIn(at)).get(inAnyCase(part)) ?? []).map((name) => join(at, name)),
      );
      found = (await Promise.all(below)).flat();
    }
    return found;
  };
}

/** Catalogs are untrusted, so one cannot have a file from elsewhere on this machine uploaded, by `..` or by a link. */
function confinedReader(allowed: string[]) {
  const isAllowed = (file: string) => allowed.some((folder) => isBelow(folder, file));
  const findInAnyCase = caseFinder();

  return async (starts: string[], written: string, ifMissing: string): Promise<Buffer> => {
    const path = written.replaceAll("\\", "/");
    // Shops write /a/b.jpg for a path below their media folder.
    const exact = [...starts.map((folder) => join(folder, path)), ...(isAbsolute(path) ? [resolve(path)] : [])];
    let leadsOutside = !exact.some(isAllowed);
    async function filesAmong(candidates: string[]): Promise<string[]> {
      const files = new Set<string>();
      for (const candidate of candidates) {
        const file = await realpath(candidate).catch(() => undefined);
        if (file && !isAllowed(file)) leadsOutside = true;
        else if (file && (await stat(file)).isFile()) files.add(file);
      }
      return [...files];
    }

    const [found] = await filesAmong(exact);
    const [file, ...others] = found
      ? [found]
      : await filesAmong((await Promise.all(starts.map((folder) => findInAnyCase(folder, path)))).flat());
    if (others.length > 0)
      throw new Refusal("Several files have this name in other letter case. Write it as one of them has it.");
    if (file) return readInput("file", file, CATALOG_LIMITS.assetBytes);
    throw new Refusal(
      leadsOutside
        ? "This path leads outside the catalog's folder, the plan's folder and --images, so it is not read."
        : ifMissing,
    );
  };
}
