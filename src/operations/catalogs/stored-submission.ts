import { Refusal } from "../../base/errors.ts";
import { readBlob } from "../../evidence/blobs.ts";
import { styleOf } from "../../evidence/designs.ts";
import type { Setup } from "../../evidence/import-files.ts";
import type { Import } from "../../lifecycle/catalogs/import.ts";
import { BRAND_FILES, brandsOf } from "../../plan/brand.ts";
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
  { plan, planText, brand, brands, styles = {}, translations }: Setup,
): Promise<Pick<Submission, "plan" | "translations" | "readBrandFile">> {
  const read = (hash: string) => readBlob(storage, hash);
  const files = new Map<string, Buffer>();
  for (const { template, brand: paths } of brandsOf(plan)) {
    for (const kind of BRAND_FILES) {
      const hashes = [(template === undefined ? brand : brands?.[template])?.[kind] ?? []].flat();
      for (const [place, path] of [paths[kind] ?? []].flat().entries())
        files.set(path, await read(hashes[place] ?? ""));
    }
  }
  for (const [name, styleHash] of Object.entries(styles).filter(([style]) => !isBuiltIn(style))) {
    const style = await styleOf({ style: name, styleHash }, read);
    files.set(name, Buffer.from(style.html));
    for (const [file, bytes] of Object.entries(style.files)) files.set(pathBeside(name, file), bytes);
  }
  return {
    plan: planText,
    translations: translations ? await read(translations) : undefined,
    readBrandFile: async (path) => files.get(path) ?? noImageSent(),
  };
}

/** How its file was read. */
export function readingOptionsOf({ encoding, layout, imagesBase }: Setup) {
  // Formats 1 to 3 kept only the encoding that was used. XML names its own.
  const wasNamed = !layout?.container && layout?.encoding.startsWith("windows");
  return {
    encoding: encoding ?? (wasNamed ? layout?.encoding : undefined),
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
