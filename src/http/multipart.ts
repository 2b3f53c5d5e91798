import { createWriteStream } from "node:fs";
import { mkdir, mkdtemp, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Request, Response } from "express";
import multer, { MulterError, type StorageEngine } from "multer";
import { messageOf, Refusal, Unreachable } from "../base/errors.ts";
import { CATALOG_LIMITS } from "../catalog/limits.ts";
import type { UploadedFile } from "../operations/preparation/uploaded-files.ts";
import { MAX_PLAN_BYTES } from "../plan/read-yaml.ts";
import type { Context } from "../runtime/context.ts";
import { HttpRefusal } from "./problems.ts";

export const UPLOAD_LIMITS = { requestBytes: 2_000_000_000, assetBytes: CATALOG_LIMITS.assetBytes, assets: 50_000 };

/** The files that a body may have, by their field, and how many other fields of what size. */
interface BodyShape<Part extends string> {
  parts: Record<Part, { maxCount: number; bytes: number }>;
  fields: number;
  fieldSize: number;
}

export const ONE_ASSET = { maxCount: 1, bytes: UPLOAD_LIMITS.assetBytes };

export const IMPORT_PARTS = {
  catalog: { maxCount: 1, bytes: CATALOG_LIMITS.fileBytes },
  plan: { maxCount: 1, bytes: MAX_PLAN_BYTES },
  translations: { maxCount: 1, bytes: CATALOG_LIMITS.fileBytes },
  assets: { maxCount: UPLOAD_LIMITS.assets, bytes: UPLOAD_LIMITS.assetBytes },
};

export type FilesIn<Part extends string> = (part: Part) => UploadedFile[];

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

/** Streams each file into `folder`. Multer reports only once it has read the whole request, so `onTooLarge` is told at once. */
function boundedStorage<Part extends string>(
  folder: string,
  shape: BodyShape<Part>,
  onTooLarge: (error: Error) => void,
): StorageEngine {
  let [count, total] = [0, 0];

  async function* withinLimits(part: Part, chunks: AsyncIterable<Buffer>) {
    const { bytes: most } = shape.parts[part];
    let size = 0;
    for await (const chunk of chunks) {
      size += chunk.length;
      total += chunk.length;
      if (size > most || total > UPLOAD_LIMITS.requestBytes) {
        const error =
          size > most ? tooLarge(`A file in "${part}"`, most) : tooLarge("The upload", UPLOAD_LIMITS.requestBytes);
        onTooLarge(error);
        throw error;
      }
      yield chunk;
    }
  }

  return {
    _handleFile(_request, { fieldname, stream }, done) {
      const path = join(folder, String(count++));
      const bounded = (chunks: AsyncIterable<Buffer>) => withinLimits(fieldname as Part, chunks);
      pipeline(stream, bounded, createWriteStream(path)).then(() => done(null, { path }), done);
    },
    // The whole folder is removed.
    _removeFile: (_request, _file, done) => done(null),
  };
}

function receiveFiles<Part extends string>(
  request: Request,
  folder: string,
  shape: BodyShape<Part>,
): Promise<FilesIn<Part>> {
  return new Promise((resolve, reject) => {
    const storage = boundedStorage(folder, shape, reject);
    const limits = { fields: shape.fields, fieldSize: shape.fieldSize, fieldNestingDepth: 0 };
    const parts = Object.entries<{ maxCount: number }>(shape.parts).map(([name, { maxCount }]) => ({ name, maxCount }));
    const receive = multer({ storage, limits, preservePath: true, defParamCharset: "utf8" }).fields(parts);
    receive(request, request.res as Response, (error?: unknown) => {
      if (error) return reject(refusalOf(error));
      const files = request.files as Partial<Record<Part, Express.Multer.File[]>>;
      resolve((part) =>
        (files[part] ?? []).map(({ originalname: name, path }) => ({ name, read: () => readFile(path) })),
      );
    });
  });
}

/** Lends the files of a multipart body. Its other fields are in `request.body`. */
export async function withFiles<Part extends string, Result>(
  request: Request,
  { settings }: Context,
  shape: BodyShape<Part>,
  use: (filesIn: FilesIn<Part>) => Promise<Result>,
): Promise<Result> {
  if (!request.is("multipart/form-data"))
    throw new HttpRefusal(415, "Send the files as multipart/form-data, as in curl -F catalog=@FILE.");
  if (Number(request.get("content-length")) > UPLOAD_LIMITS.requestBytes)
    throw tooLarge("The upload", UPLOAD_LIMITS.requestBytes);
  await mkdir(settings.tmpDir, { recursive: true });
  const folder = await mkdtemp(join(settings.tmpDir, "upload-"));
  try {
    return await use(await receiveFiles(request, folder, shape));
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
