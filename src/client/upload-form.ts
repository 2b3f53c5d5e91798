import { FormData } from "undici";
import { Refusal } from "../base/errors.ts";
import { localImages, readBrand, readSubmission, type Submission } from "../operations/submission.ts";

/** A backslash in a part's file name would be read as an escape. */
const fileName = (path: string) => path.replaceAll("\\", "/");

/** A submission as a multipart body, with the brand files and local images that it names, and no other file. */
export async function uploadForm(submission: Submission, options: { encoding?: string; images_base?: string }) {
  const { plan, products, photosWanted, isStopped } = readSubmission(submission, options.encoding);
  const form = new FormData();
  const add = (part: string, name: string, content: Buffer | string) =>
    form.append(part, new Blob([content as Buffer<ArrayBuffer> | string]), fileName(name));
  add("catalog", submission.catalog.name, submission.catalog.bytes);
  add("plan", "plan.yaml", submission.plan);

  const { files } = await readBrand(plan, submission);
  for (const kind of ["logo", "font", "music"] as const) {
    const [path, bytes] = [plan.brand[kind], files[kind]];
    if (path && bytes) add("brand", path, bytes);
  }

  const unreadable: [path: string, reason: string][] = [];
  for (const path of isStopped ? [] : localImages(products, photosWanted, options.images_base)) {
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
