import { constants, copyFile, mkdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import pLimit from "p-limit";
import { z } from "zod";
import { findImport } from "../src/operations/catalogs/find-import.ts";
import { listFindings } from "../src/operations/catalogs/findings.ts";
import { resultRow, resultsCsv, resultsOf, videoPathOf } from "../src/operations/reports/results.ts";
import type { ImportView } from "../src/operations/views.ts";
import type { Context } from "../src/runtime/context.ts";
import { type GalleryItem, galleryPage, MOST_IN_GALLERY } from "./gallery.tsx";

/** Names what the last run wrote, so that the next removes its outdated copies and nothing of the user's. */
const INVENTORY = ".reelqueue-files.json";
const COPIES_AT_ONCE = 8;

const inventory = z.object({
  catalog: z.string(),
  files: z.array(z.string().regex(/^(videos|posters)\/[^/\\]+\.(mp4|jpg)$/)),
});

/** Copies an import's videos to a folder, with results.csv and a gallery. Returns the gallery's path. */
export async function writeOutFolder(context: Context, view: ImportView, folder: string): Promise<string> {
  const imported = await findImport(context, view.id as string);
  await Promise.all(["videos", "posters"].map((name) => mkdir(join(folder, name), { recursive: true })));
  const rows = [];
  const items: GalleryItem[] = [];
  const copies = new Map<string, string>();
  for await (const result of resultsOf(context, imported)) {
    const [file, asset] = [videoPathOf(result), result.video.output];
    const isShown = items.length < MOST_IN_GALLERY;
    const poster = file && isShown && asset?.poster ? `posters/${basename(file, ".mp4")}.jpg` : undefined;
    if (file && asset) copies.set(file, asset.key);
    if (poster && asset?.poster) copies.set(poster, asset.poster);
    rows.push(resultRow(result, file));
    if (isShown) items.push({ name: result.name, job: result.view, file, poster });
  }

  await pLimit(COPIES_AT_ONCE).map(copies, ([file, key]) => copyOut(context, key, join(folder, file)));
  const findings = await listFindings(context, imported.record.id);
  await writeFile(join(folder, "results.csv"), resultsCsv(rows));
  await writeFile(join(folder, "index.html"), galleryPage({ view, items, findings, videos: rows.length }));
  await replaceInventory(folder, view, new Set(copies.keys()));
  return resolve(folder, "index.html");
}

/** A copy, never a link: editing it must not change what is stored. */
async function copyOut({ storage }: Context, key: string, target: string): Promise<void> {
  const present = await stat(target).catch(() => undefined);
  if (present && present.size === (await storage.size(key))) return;
  const draft = `${target}.${process.pid}.part`;
  await storage.withFile(key, (file) => copyFile(file, draft, constants.COPYFILE_FICLONE));
  await rename(draft, target);
}

function readInventory(folder: string) {
  return readFile(join(folder, INVENTORY), "utf8")
    .then((text) => inventory.parse(JSON.parse(text)))
    .catch(() => undefined);
}

export async function holdsCatalog(folder: string, catalog: string): Promise<boolean> {
  return (await readInventory(folder))?.catalog === catalog;
}

/** A video with last week's price must not lie beside the new one. */
async function replaceInventory(folder: string, { catalog }: ImportView, files: Set<string>): Promise<void> {
  const last = await readInventory(folder);
  for (const file of last?.catalog === catalog ? last.files : [])
    if (!files.has(file)) await rm(join(folder, file), { force: true });
  await writeFile(join(folder, INVENTORY), JSON.stringify({ catalog, files: [...files] }));
}
