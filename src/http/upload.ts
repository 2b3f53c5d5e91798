import { createWriteStream } from "node:fs";
import { mkdir, mkdtemp, readFile, rm } from "node:fs/promises";
import { join, posix } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Request, Response } from "express";
import multer, { MulterError, type StorageEngine } from "multer";
import { z } from "zod";
import { messageOf, Refusal, Unreachable } from "../base/errors.ts";
import { CATALOG_LIMITS } from "../catalog/limits.ts";
import { localImages } from "../operations/preparation/chunks.ts";
import {
  type PlanlessSubmission,
  readSubmission,
  type SentCatalog,
  type Submission,
} from "../operations/preparation/submission.ts";
import { parseRequest } from "../operations/requests.ts";
import { brandFiles } from "../plan/brand.ts";
import { parsePlan } from "../plan/plan.ts";
import { decodePlan, MAX_PLAN_BYTES } from "../plan/read-yaml.ts";
import type { Context } from "../runtime/context.ts";
import { HttpRefusal } from "./problems.ts";
import { type UploadedFile, uploadReader } from "./uploaded-files.ts";

export const UPLOAD_LIMITS = { requestBytes: 2_000_000_000, assetBytes: CATALOG_LIMITS.assetBytes, assets: 50_000 };

const PARTS = {
  catalog: { maxCount: 1, bytes: CATALOG_LIMITS.fileBytes },
  plan: { maxCount: 1, bytes: MAX_PLAN_BYTES },
  translations: { maxCount: 1, bytes: CATALOG_LIMITS.fileBytes },
  assets: { maxCount: UPLOAD_LIMITS.assets, bytes: UPLOAD_LIMITS.assetBytes },
  brand: { maxCount: UPLOAD_LIMITS.assets, bytes: UPLOAD_LIMITS.assetBytes },
  unreadable: { maxCount: 1, bytes: UPLOAD_LIMITS.assetBytes },
};

type Sent = PlanlessSubmission<SentCatalog>;
type Part = keyof typeof PARTS;

const unreadableFiles = z.array(z.tuple([z.string(), z.string().transform((reason) => reason.slice(0, 1000))]));

function tooLarge(what: string, bytes: number): HttpRefusal {
  return new HttpRefusal(413, `${what} is over the limit of ${bytes.toLocaleString("en-US")} bytes.`);
}

function refusalOf(error: unknown): Error {
  if (error instanceof Error && "syscall" in error)
    return new Unreachable(`The server cannot keep the upload: ${error.message}`);
  if (!(error instanceof MulterError)) return new Refusal(`The upload cannot be read: ${messageOf(error)}.`);
  if (error.code === "LIMIT_UNEXPECTED_FILE" && error.field === "assets")
    return new HttpRefusal(413, `An upload may have ${UPLOAD_LIMITS.assets.toLocaleString("en-US")} assets.`);
  const field = error.field ? ` "${error.field.slice(0, 80)}"` : "";
  return new Refusal(`${error.message}${field}. Send one file as catalog, one as plan, and any others as assets.`);
}

/** Streams the files into `folder`. Multer reports only once it has read the whole request, so limits reject by themselves. */
function receiveFiles(request: Request, folder: string): Promise<(part: Part) => UploadedFile[]> {
  return new Promise((resolve, reject) => {
    let [count, total] = [0, 0];
    const storage: StorageEngine = {
      _handleFile(_request, { fieldname, stream }, done) {
        const { bytes: most } = PARTS[fieldname as Part];
        const path = join(folder, String(count++));
        let size = 0;
        async function* withinLimits(chunks: AsyncIterable<Buffer>) {
          for await (const chunk of chunks) {
            size += chunk.length;
            total += chunk.length;
            if (size <= most && total <= UPLOAD_LIMITS.requestBytes) yield chunk;
            else {
              const error =
                size > most
                  ? tooLarge(`A file in "${fieldname}"`, most)
                  : tooLarge("The upload", UPLOAD_LIMITS.requestBytes);
              reject(error);
              throw error;
            }
          }
        }
        pipeline(stream, withinLimits, createWriteStream(path)).then(() => done(null, { path }), done);
      },
      // The whole folder is removed.
      _removeFile: (_request, _file, done) => done(null),
    };
    const limits = { fields: 20, fieldSize: 4096, fieldNestingDepth: 0 };
    const parts = Object.entries(PARTS).map(([name, { maxCount }]) => ({ name, maxCount }));
    const receive = multer({ storage, limits, preservePath: true, defParamCharset: "utf8" }).fields(parts);
    receive(request, request.res as Response, (error?: unknown) => {
      if (error) return reject(refusalOf(error));
      const files = request.files as Partial<Record<Part, Express.Multer.File[]>>;
      resolve((part) => (files[part] ?? []).map(({ originalname: name, path }) => ({ name, path })));
    });
  });
}

/** Why the sender could not read some of the files that it was to send, so that findings give the real cause. */
async function readUnreadable([file]: UploadedFile[]): Promise<Map<string, string>> {
  try {
    return new Map(file ? unreadableFiles.parse(JSON.parse(await readFile(file.path, "utf8"))) : []);
  } catch {
    throw new Refusal('The file "unreadable" must be a JSON array of [path, reason] pairs.');
  }
}

async function submissionOf(filesIn: (part: Part) => UploadedFile[], url: unknown, encoding?: string): Promise<Sent> {
  const [[file], [plan], [translations]] = [filesIn("catalog"), filesIn("plan"), filesIn("translations")];
  if (!file === (typeof url !== "string"))
    throw new Refusal('The upload needs either a file in "catalog" or an address in "url".');
  const catalog = file && { name: posix.basename(file.name.replaceAll("\\", "/")), bytes: await readFile(file.path) };
  const given = {
    catalog: catalog ?? { url: String(url) },
    plan: plan && decodePlan(await readFile(plan.path)),
    translations: translations && (await readFile(translations.path)),
  };
  const namedPaths = async () => {
    if (!catalog) return given.plan ? brandFiles(parsePlan(given.plan)) : [];
    const { plan, products, photosWanted } = await readSubmission({ ...given, catalog }, encoding);
    return [...localImages(products, photosWanted, undefined), ...brandFiles(plan)];
  };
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
export async function withUpload<Options extends z.ZodObject, Result>(
  request: Request,
  { settings }: Context,
  schema: Options,
  use: (submission: Sent, options: z.input<Options>) => Promise<Result>,
): Promise<Result> {
  if (!request.is("multipart/form-data"))
    throw new HttpRefusal(415, "Send the files as multipart/form-data, as in curl -F catalog=@FILE.");
  if (Number(request.get("content-length")) > UPLOAD_LIMITS.requestBytes)
    throw tooLarge("The upload", UPLOAD_LIMITS.requestBytes);
  await mkdir(settings.tmpDir, { recursive: true });
  const folder = await mkdtemp(join(settings.tmpDir, "upload-"));
  try {
    const filesIn = await receiveFiles(request, folder);
    // A form sends its empty inputs too.
    // The address may hold secrets, so it is never taken from the query, which proxies log.
    const { url, ...fields } = Object.fromEntries(Object.entries(request.body).filter(([, value]) => value !== ""));
    const misplaced = Object.keys(PARTS).find((part) => part in fields);
    if (misplaced) throw new Refusal(`Send "${misplaced}" as a file with a name, as in curl -F ${misplaced}=@FILE.`);
    const key = "idempotency_key" in schema.shape && request.get("idempotency-key");
    const given = { ...request.query, ...fields, ...(key && { idempotency_key: key }) };
    // Strict, since an import whose dry_run is misspelt spends money.
    const { encoding } = parseRequest(schema.strict(), given) as { encoding?: string };
    return await use(await submissionOf(filesIn, url, encoding), given as z.input<Options>);
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
