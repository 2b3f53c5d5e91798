import { createHash } from "node:crypto";
import * as http from "node:http";
import * as https from "node:https";
import { extname } from "node:path";
import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, S3Error } from "minio";
import { messageOf, Refusal } from "../base/errors.ts";

export interface S3Connection {
  endpoint: string;
  bucket: string;
  accessKey: string;
  secretKey: string;
  region?: string;
  /** How long a request may go without a byte in either direction. */
  timeoutMs?: number;
}

export const TRIES = 3;

const CONTENT_TYPES: Record<string, string> = {
  ".mp4": "video/mp4",
  ".mov": "video/quicktime",
  ".webm": "video/webm",
  ".jpg": "image/jpeg",
  ".png": "image/png",
  ".webp": "image/webp",
  ".json": "application/json",
  ".jsonl": "application/x-ndjson",
  ".csv": "text/csv",
  ".gz": "application/gzip",
};

class Silence extends Error {}

export function hasS3Code(error: unknown, ...codes: string[]): boolean {
  return error instanceof S3Error && codes.includes(error.code ?? "");
}

export function pauseAfter(tries: number): Promise<void> {
  return sleep(tries * (50 + Math.random() * 100));
}

/** For requests that are safe to repeat. A considered answer stands, and a silent server has had its time. */
export async function retried<T>(request: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await request();
    } catch (error) {
      if (tries === TRIES || error instanceof S3Error || error instanceof Silence) throw error;
      await pauseAfter(tries);
    }
  }
}

/** The minio client, with a timeout, no retries of its own, and an upload that is always one request. */
export class S3Client extends Client {
  readonly bucket: string;

  constructor({ endpoint, bucket, accessKey, secretKey, region, timeoutMs = 20_000 }: S3Connection) {
    const url = URL.parse(endpoint);
    if (!url || !/^https?:$/.test(url.protocol) || url.href !== `${url.origin}/`) {
      throw new Refusal("S3_ENDPOINT must be an http:// or https:// address with no path; S3_BUCKET names the bucket.");
    }
    const useSSL = url.protocol === "https:";
    super({
      endPoint: url.hostname.replace(/^\[|\]$/g, ""),
      port: Number(url.port) || undefined,
      useSSL,
      accessKey,
      secretKey,
      region,
      transport: guardedTransport(useSSL ? https : http, timeoutMs),
      retryOptions: { disableRetry: true },
    });
    this.bucket = bucket;
  }

  /** Creates the bucket if it is missing. */
  async openBucket(): Promise<void> {
    const exists = await this.bucketExists(this.bucket);
    if (!exists) {
      await this.makeBucket(this.bucket, this.region).catch((error) => {
        if (!hasS3Code(error, "BucketAlreadyOwnedByYou", "BucketAlreadyExists")) throw error;
      });
    }
    // Left unset, the region is asked for again after every missing key.
    this.region = await this.getBucketRegionAsync(this.bucket);
  }

  /**
   * `putObject` switches to multipart for large bodies, where it buffers whole parts, ignores `If-None-Match`, lets
   * two writers of one key spoil each other's upload and crashes when the source fails. One streamed PUT carries
   * up to 5 GB, and the server checks it against its hash.
   */
  async upload(name: string, source: Buffer | (() => Readable), headers: Record<string, string> = {}): Promise<void> {
    const digest = createHash(this.enableSHA256 ? "sha256" : "md5");
    let length = 0;
    for await (const chunk of Buffer.isBuffer(source) ? [source] : source()) {
      digest.update(chunk);
      length += chunk.length;
    }
    const allHeaders = {
      ...headers,
      ...(this.enableSHA256 ? {} : { "Content-MD5": digest.digest("base64") }),
      "Content-Length": length,
      "Content-Type": CONTENT_TYPES[extname(name)] ?? "application/octet-stream",
    };
    const body = Buffer.isBuffer(source) ? source : source();
    try {
      const request = { method: "PUT", bucketName: this.bucket, objectName: name, headers: allHeaders };
      const sha256 = this.enableSHA256 ? digest.digest("hex") : "";
      await finished((await this.makeRequestStreamAsync(request, body, sha256, [200], "")).resume());
    } finally {
      if (body instanceof Readable) body.destroy();
    }
  }
}

export function describeS3Error(error: unknown): string {
  const { code } = error as { code?: string };
  const message = messageOf(error);
  return !code || message.includes(code) ? message : `${code} ${message}`.trim();
}

function guardedTransport(protocol: typeof http | typeof https, timeoutMs: number): Pick<typeof http, "request"> {
  const request = (options: https.RequestOptions, onResponse: (response: http.IncomingMessage) => void) => {
    const outgoing = protocol.request({ ...options, timeout: timeoutMs }, (response) => {
      const status = response.statusCode ?? 0;
      // The client would leave such a reply unread, and its socket open.
      if (status >= 499 || status === 408 || status === 429) return void outgoing.destroy(new Error(`HTTP ${status}`));
      // A server that turns a write down may not have read its body, and then garbles the connection's next request.
      if (options.method === "PUT" && status !== 200) outgoing.shouldKeepAlive = false;
      onResponse(response);
    });
    return outgoing.on("timeout", () => outgoing.destroy(new Silence(`no answer in ${timeoutMs / 1000} s`)));
  };
  return { request: request as typeof http.request };
}
