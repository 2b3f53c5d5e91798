import { Refusal } from "../../base/errors.ts";
import { readBlob } from "../../evidence/blobs.ts";
import { styleOf } from "../../evidence/designs.ts";
import type { Setup } from "../../evidence/import-files.ts";
import type { Import } from "../../lifecycle/catalogs/import.ts";
import { isBuiltIn } from "../../plan/wanted.ts";
import type { Context } from "../../runtime/context.ts";
import { pathBeside } from "../preparation/assets.ts";
import type { Submission } from "../preparation/submission.ts";
import { setupOf } from "./find-import.ts";
import { snapshotsOfImport } from "./past-imports.ts";

/* An import's plan and files as they were stored, to be sent again. */

export async function noImageSent(): Promise<never> {
  throw new Refusal("This is a path, and no such file came with the import.");
}

export async function storedPlan(
  { storage }: Context,
  { plan, planText, brand, styles = {} }: Setup,
): Promise<Pick<Submission, "plan" | "readBrandFile">> {
  const read = (hash: string) => readBlob(storage, hash);
  const files = new Map<string, Buffer>();
  for (const kind of ["logo", "font", "music"] as const) {
    const hashes = [brand[kind] ?? []].flat();
    for (const [place, path] of [plan.brand[kind] ?? []].flat().entries())
      files.set(path, await read(hashes[place] ?? ""));
  }
  for (const [name, styleHash] of Object.entries(styles).filter(([style]) => !isBuiltIn(style))) {
    const style = await styleOf({ style: name, styleHash }, read);
    files.set(name, Buffer.from(style.html));
    for (const [file, bytes] of Object.entries(style.files)) files.set(pathBeside(name, file), bytes);
  }
  return { plan: planText, readBrandFile: async (path) => files.get(path) ?? noImageSent() };
}

/** How its file was read. */
export function readingOptionsOf({ encoding, layout, imagesBase }: Setup) {
  return {
    encoding: encoding ?? (layout?.encoding.startsWith("windows") ? layout.encoding : undefined),
    images_base: imagesBase,
  };
}

export async function storedSubmission(context: Context, record: Import): Promise<Submission> {
  const { storage } = context;
  let photos: Promise<Map<string, string>> | undefined;
  async function listPhotos() {
    const hashes = new Map<string, string>();
    for await (const snapshots of snapshotsOfImport(context, record))
      for (const [image, photo] of snapshots.flatMap((snapshot) => Object.entries(snapshot.photos)))
        if ("sha256" in photo) hashes.set(image, photo.sha256);
    return hashes;
  }
  return {
    ...(await storedPlan(context, await setupOf(context, record))),
    catalog: { name: record.file.name, bytes: await readBlob(storage, record.file.sha256) },
    async readImage(path) {
      photos ??= listPhotos();
      const hash = (await photos).get(path);
      return hash ? readBlob(storage, hash) : noImageSent();
    },
  };
}
