import { FormData } from "undici";
import { Refusal } from "../base/errors.ts";
import type { Product } from "../catalog/product.ts";
import { readAssets } from "../operations/catalogs/assets.ts";
import { localImages } from "../operations/catalogs/chunks.ts";
import { type PlanlessSubmission, readSubmission } from "../operations/catalogs/submission.ts";
import { givenEntries } from "./transport.ts";

/** A backslash in a part's file name would be read as an escape. */
const fileName = (path: string) => path.replaceAll("\\", "/");

function addFile(form: FormData, part: string, name: string, content: Buffer | string): void {
  form.append(part, new Blob([content as Buffer<ArrayBuffer> | string]), fileName(name));
}

export function catalogForm({ name, bytes }: PlanlessSubmission["catalog"], options: object): FormData {
  const form = new FormData();
  for (const [field, value] of givenEntries(options)) form.append(field, value);
  addFile(form, "catalog", name, bytes);
  return form;
}

/**
 * A submission and its options as a multipart body, with the brand files, styles and local images that it names, and no other
 * file. `pictured` picks the products whose images are needed.
 */
export async function uploadForm(
  submission: PlanlessSubmission,
  options: { encoding?: string; images_base?: string },
  pictured: (products: Product[]) => Product[] = (all) => all,
) {
  const { plan, products, photosWanted, isStopped } = readSubmission(submission, options.encoding);
  const form = catalogForm(submission.catalog, options);
  const add = (part: string, name: string, content: Buffer | string) => addFile(form, part, name, content);
  if (submission.plan !== undefined) add("plan", "plan.yaml", submission.plan);

  for (const [path, bytes] of (await readAssets(plan, submission)).files) add("brand", path, bytes);

  const unreadable: [path: string, reason: string][] = [];
  for (const path of isStopped ? [] : localImages(pictured(products), photosWanted, options.images_base)) {
    try {
      add("assets", path, await submission.readImage(path));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      unreadable.push([path, error.message]);
    }
  }
  if (unreadable.length > 0) add("unreadable", "unreadable.json", JSON.stringify(unreadable));
  return form;
}
