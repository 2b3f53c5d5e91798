import type { Request, Response } from "express";
import { NotFound } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import type { Storage } from "../storage/storage.ts";
import { sendStream } from "./download.ts";
import { HttpRefusal } from "./problems.ts";

interface StoredFile {
  /** It names a checksum, so its bytes never change. */
  key: string;
  type: string;
  cacheControl: string;
}

/** Streams a stored object, with Range, HEAD and ETag. */
export async function sendStoredFile(request: Request, response: Response, storage: Storage, file: StoredFile) {
  const size = await storage.size(file.key);
  if (size === undefined) throw new NotFound("This file is not in storage.");
  const etag = `"${sha256(file.key).slice(0, 32)}"`;
  response.set({ ETag: etag, "Accept-Ranges": "bytes", "Cache-Control": file.cacheControl });
  if (request.fresh) return void response.status(304).end();

  const mayBePartial = request.get("range")?.startsWith("bytes=") && (request.get("if-range") ?? etag) === etag;
  const ranges = mayBePartial ? request.range(size, { combine: true }) : undefined;
  if (ranges === -1) {
    response.set("Content-Range", `bytes */${size}`);
    throw new HttpRefusal(416, `The file has ${size} bytes.`);
  }
  // Several ranges, or a malformed one, get the whole file, as HTTP allows.
  const range = typeof ranges === "object" && ranges.length === 1 ? ranges[0] : undefined;
  const body = request.method === "HEAD" ? undefined : await storage.open(file.key, range);
  if (range) response.status(206).set("Content-Range", `bytes ${range.start}-${range.end}/${size}`);
  response.type(file.type).set("Content-Length", String(range ? range.end - range.start + 1 : size));
  if (!body) return void response.end();
  await sendStream(body, response);
}
