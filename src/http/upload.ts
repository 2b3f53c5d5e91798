import { posix } from "node:path";
import type { Request } from "express";
import { z } from "zod";
import { Refusal } from "../base/errors.ts";
import type { PlanlessSubmission, SentCatalog, Submission } from "../operations/preparation/submission.ts";
import { pathsNamedBy, type UploadedFile, uploadReader } from "../operations/preparation/uploaded-files.ts";
import { parseRequest } from "../operations/requests.ts";
import { decodePlan } from "../plan/read-yaml.ts";
import type { Context } from "../runtime/context.ts";
import { type FilesIn, IMPORT_PARTS, ONE_ASSET, withFiles } from "./multipart.ts";

const PARTS = { ...IMPORT_PARTS, brand: IMPORT_PARTS.assets, unreadable: ONE_ASSET };

type Sent = PlanlessSubmission<SentCatalog>;

const unreadableFiles = z.array(z.tuple([z.string(), z.string().transform((reason) => reason.slice(0, 1000))]));

/** Why the sender could not read some of the files that it was to send, so that findings give the real cause. */
async function readUnreadable([file]: UploadedFile[]): Promise<Map<string, string>> {
  try {
    return new Map(file ? unreadableFiles.parse(JSON.parse((await file.read()).toString())) : []);
  } catch {
    throw new Refusal('The file "unreadable" must be a JSON array of [path, reason] pairs.');
  }
}

async function submissionOf(filesIn: FilesIn<keyof typeof PARTS>, url: unknown, encoding?: string): Promise<Sent> {
  const [[file], [plan], [translations]] = [filesIn("catalog"), filesIn("plan"), filesIn("translations")];
  const hasUrl = typeof url === "string";
  if (hasUrl === (file !== undefined))
    throw new Refusal('The upload needs either a file in "catalog" or an address in "url".');
  const catalog = file && { name: posix.basename(file.name.replaceAll("\\", "/")), bytes: await file.read() };
  const given = {
    catalog: catalog ?? { url: String(url) },
    plan: plan && decodePlan(await plan.read()),
    translations: translations && (await translations.read()),
  };
  const namedPaths = () => pathsNamedBy(given, encoding);
  const readAsset = uploadReader(filesIn("assets"), namedPaths);
  const unreadable = await readUnreadable(filesIn("unreadable"));
  return {
    ...given,
    readBrandFile: filesIn("brand").length > 0 ? uploadReader(filesIn("brand"), namedPaths) : readAsset,
    readImage: (path) => (unreadable.has(path) ? Promise.reject(new Refusal(unreadable.get(path))) : readAsset(path)),
  };
}

export function withItsPlan({ plan, ...rest }: Sent): Submission<SentCatalog> {
  if (plan === undefined) throw new Refusal('The upload has no file in "plan".');
  return { ...rest, plan };
}

export function withItsUrl({ catalog, ...rest }: Sent): PlanlessSubmission<{ url: string }> {
  if (!("url" in catalog)) throw new Refusal('Only an address can be followed. Send it in "url".');
  return { ...rest, catalog };
}

/** Lends a catalog, its plan and their files from a multipart body. Options are its fields, or the query's. */
export function withUpload<Options extends z.ZodObject, Result>(
  request: Request,
  context: Context,
  schema: Options,
  use: (submission: Sent, options: z.input<Options>) => Promise<Result>,
): Promise<Result> {
  return withFiles(request, context, { parts: PARTS, fields: 20, fieldSize: 4096 }, async (filesIn) => {
    // A form sends its empty inputs too.
    // The address may hold secrets, so it is never taken from the query, which proxies log.
    const { url, ...fields } = Object.fromEntries(Object.entries(request.body).filter(([, value]) => value !== ""));
    const misplaced = Object.keys(PARTS).find((part) => part in fields);
    if (misplaced) throw new Refusal(`Send "${misplaced}" as a file with a name, as in curl -F ${misplaced}=@FILE.`);
    const key = "idempotency_key" in schema.shape && request.get("idempotency-key");
    const given = { ...request.query, ...fields, ...(key && { idempotency_key: key }) };
    // Strict, since an import whose dry_run is misspelt spends money.
    const { encoding } = parseRequest(schema.strict(), given) as { encoding?: string };
    return use(await submissionOf(filesIn, url, encoding), given as z.input<Options>);
  });
}
