import { createHash } from "node:crypto";
import type { RequestOptions } from "node:http";
import { extname } from "node:path";
import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { Client, DEFAULT_REGION, S3Error } from "minio";
import { z } from "zod";
import { messageOf, Refusal } from "../base/errors.ts";
import { type Proxies, targetOf } from "../net/proxy.ts";
import { googleCreateHeaders, isGoogle, signedForGoogle } from "./google-create.ts";
import { renewed, type S3Keys } from "./s3-credentials.ts";
import { roleKeys, type S3Role } from "./s3-roles.ts";
import { s3Transport } from "./s3-transport.ts";

export type S3Connection = (S3Keys | { role: S3Role }) & {
  endpoint: string;
  bucket: string;
  region?: string;
  proxies?: Proxies;
  /** How long a request may go without a byte in either direction. */
  timeoutMs?: number;
};

/** A role's keys replace these before each request. A client that is made with no keys never signs. */
const KEYS_TO_COME = { accessKey: "none", secretKey: "none" };

const regionName = z
  .string()
  .regex(/^[\w-]{1,64}$/)
  .optional()
  .catch(undefined);
const regionHints = z.object({ region: regionName, amzBucketRegion: regionName });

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

export function hasS3Code(error: unknown, ...codes: string[]): boolean {
  return error instanceof S3Error && codes.includes(error.code ?? "");
}

/** The minio client, with a timeout, no retries of its own, and an upload that is always one request. */
export class S3Client extends Client {
  readonly bucket: string;
  readonly #isRegionGiven: boolean;
  readonly #isGoogle: boolean;
  readonly #keysOfRole: (() => Promise<S3Keys>) | undefined;

  constructor(connection: S3Connection) {
    const { endpoint, bucket, region, proxies = {}, timeoutMs = 20_000 } = connection;
    const url = URL.parse(endpoint);
    if (!url || !/^https?:$/.test(url.protocol) || url.href !== `${url.origin}/`) {
      throw new Refusal("S3_ENDPOINT must be an http:// or https:// address with no path; S3_BUCKET names the bucket.");
    }
    const { accessKey, secretKey, sessionToken }: S3Keys = "role" in connection ? KEYS_TO_COME : connection;
    const keys = { accessKey, secretKey, sessionToken };
    const forGoogle = isGoogle(url, keys);
    const finalHeaders = forGoogle ? (request: RequestOptions) => signedForGoogle(request, keys) : undefined;
    super({
      endPoint: targetOf(url).hostname,
      port: Number(url.port) || undefined,
      useSSL: url.protocol === "https:",
      ...keys,
      // Always set, because the client's own search for the region fails on servers that check it.
      region: region ?? DEFAULT_REGION,
      transport: s3Transport({ protocol: url.protocol, timeoutMs, proxies, finalHeaders }),
      retryOptions: { disableRetry: true },
    });
    this.bucket = bucket;
    this.#isRegionGiven = region !== undefined;
    this.#isGoogle = forGoogle;
    this.#keysOfRole = "role" in connection ? renewed(roleKeys(connection.role, proxies)) : undefined;
  }

  /** Every request passes through here. */
  override async makeRequestStreamAsync(...args: Parameters<Client["makeRequestStreamAsync"]>) {
    if (this.#keysOfRole) {
      const { accessKey, secretKey, sessionToken } = await this.#keysOfRole();
      Object.assign(this, { accessKey, secretKey, sessionToken });
    }
    return super.makeRequestStreamAsync(...args);
  }

  /** Finds the bucket's region, and creates the bucket if it is missing. */
  async openBucket(): Promise<void> {
    try {
      await this.#findOrMakeBucket();
    } catch (error) {
      const region = regionNamedIn(error);
      if (!region || region === this.region) throw error;
      if (this.#isRegionGiven) throw new Error(`it is in ${region}, and S3_REGION says ${this.region}`);
      this.region = region;
      await this.#findOrMakeBucket();
    }
  }

  async #findOrMakeBucket(): Promise<void> {
    try {
      // A listing and not a HEAD, whose refusal has no body to name the region in.
      await this.listObjectsV2Query(this.bucket, ".reelqueue", "", "", 1, "");
    } catch (error) {
      if (!hasS3Code(error, "NoSuchBucket", "NotFound")) throw error;
      await this.makeBucket(this.bucket, this.region).catch((error) => {
        if (!hasS3Code(error, "BucketAlreadyOwnedByYou", "BucketAlreadyExists")) throw error;
      });
    }
  }

  /** Fails with `PreconditionFailed` if the object exists. */
  uploadIfNew(name: string, bytes: Buffer): Promise<void> {
    return this.upload(name, bytes, this.#isGoogle ? googleCreateHeaders(bytes) : { "If-None-Match": "*" });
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

/** The bucket's region, where a server names it in refusing a request that was signed for another. */
function regionNamedIn(error: unknown): string | undefined {
  const { region, amzBucketRegion } = regionHints.safeParse(error).data ?? {};
  return region ?? amzBucketRegion;
}
