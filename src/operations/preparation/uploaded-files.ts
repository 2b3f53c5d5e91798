import { posix } from "node:path";
import { Refusal } from "../../base/errors.ts";
import { groupsOf } from "../../base/lists.ts";
import { brandFiles } from "../../plan/brand.ts";
import { parsePlan } from "../../plan/plan.ts";
import { localImagesOf } from "./chunks.ts";
import { type PlanlessSubmission, readSubmission, type SentCatalog } from "./submission.ts";

export interface UploadedFile {
  /** As the sender wrote it. It is only ever compared, never opened. */
  name: string;
  read(): Promise<Buffer>;
}

/** Multipart writes a quote or a line break as %22, %0A or %0D, and cannot tell those from the same text in a name. */
function normalised(path: string): string {
  const plain = path.replace(/%(22|0A|0D)/gi, decodeURIComponent).normalize("NFC");
  return posix.normalize(`/${plain.replaceAll("\\", "/")}`);
}

const baseOf = (path: string) => posix.basename(path).toLowerCase();

/** Browsers and curl send a file's name without its folders, and a folder upload adds the folder's own. */
function couldBeSame(one: string, other: string): boolean {
  return one.endsWith(other) || other.endsWith(one);
}

/** Every local file that the catalog and its plan name. */
export async function pathsNamedBy(
  { catalog, ...given }: Pick<PlanlessSubmission<SentCatalog>, "catalog" | "plan" | "translations">,
  encoding: string | undefined,
): Promise<string[]> {
  if ("url" in catalog) return given.plan ? brandFiles(parsePlan(given.plan)) : [];
  const reading = await readSubmission({ ...given, catalog }, encoding);
  return [...(await localImagesOf(reading)), ...brandFiles(reading.plan)];
}

/**
 * Reads the upload that a catalog or a plan means by a path. `namedPaths` gives every path that they name: one upload
 * called 1.jpg must not stand for both red/1.jpg and blue/1.jpg.
 */
export function uploadReader(
  files: UploadedFile[],
  namedPaths: () => Promise<string[]>,
  otherwise?: (path: string) => Promise<Buffer | undefined>,
): (path: string) => Promise<Buffer> {
  const uploads = groupsOf(
    files.map(({ name, read }) => ({ name: normalised(name), read })),
    ({ name }) => baseOf(name),
  );
  let named: Promise<Map<string, string[]>> | undefined;
  const standsForOthers = async (upload: string, wanted: string) => {
    named ??= namedPaths().then((paths) =>
      groupsOf(
        paths.map((path) => normalised(path).toLowerCase()),
        baseOf,
      ),
    );
    const isOther = (path: string) => path !== wanted.toLowerCase() && couldBeSame(path, upload.toLowerCase());
    return (await named).get(baseOf(wanted))?.some(isOther);
  };

  return async (written) => {
    const wanted = normalised(written);
    const inAnyCase = (uploads.get(baseOf(wanted)) ?? []).filter(({ name }) =>
      couldBeSame(name.toLowerCase(), wanted.toLowerCase()),
    );
    const inItsCase = inAnyCase.filter(({ name }) => couldBeSame(name, wanted));
    const candidates = inItsCase.length > 0 ? inItsCase : inAnyCase;
    const exact = candidates.filter(({ name }) => name === wanted);
    const [file, ...others] = exact.length > 0 ? exact : candidates;
    const bytes = await (file ? file.read() : otherwise?.(written));
    if (!bytes) throw new Refusal("No file of this name was uploaded. Send it as one of the assets.");
    if (!file) return bytes;
    let isAmbiguous = exact.length === 0 && (await standsForOthers(file.name, wanted));
    // A catalog may spell one file's path in two ways, and then it is sent twice.
    for (const other of others) isAmbiguous ||= !bytes.equals(await other.read());
    if (isAmbiguous)
      throw new Refusal("Several files have this name. Upload each with its relative path as its file name.");
    return bytes;
  };
}
