import { createHmac } from "node:crypto";
import type { OutgoingHttpHeaders, RequestOptions } from "node:http";
import { sha256 } from "../base/hash.ts";
import type { S3Keys } from "./s3-credentials.ts";

/*
 * Google Cloud Storage ignores `If-None-Match` on a write. It has a header of its own for an exclusive create, and
 * refuses that beside the x-amz headers of an AWS signature. So that one request is signed Google's way.
 */

const ONLY_IF_NEW = "x-goog-if-generation-match";
const BODY_HASH = "x-goog-content-sha256";
const ALGORITHM = "GOOG4-HMAC-SHA256";

/** The key tells where a private endpoint has another name. */
export function isGoogle(endpoint: URL, { accessKey }: S3Keys): boolean {
  return endpoint.hostname.endsWith(".googleapis.com") || accessKey.startsWith("GOOG");
}

export function googleCreateHeaders(bytes: Buffer): Record<string, string> {
  return { [ONLY_IF_NEW]: "0", [BODY_HASH]: sha256(bytes) };
}

/** The request's headers. For an exclusive create, which has no query, Google's signature replaces Amazon's. */
export function signedForGoogle({ method, path, headers }: RequestOptions, keys: S3Keys): OutgoingHttpHeaders {
  const given = headers as OutgoingHttpHeaders;
  if (!(ONLY_IF_NEW in given)) return given;
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  const kept = Object.entries(given).filter(([name]) => !name.startsWith("x-amz-"));
  const sent: OutgoingHttpHeaders = { ...Object.fromEntries(kept), "x-goog-date": time };

  const names = Object.keys(sent)
    .filter((name) => /^(host|content-md5|content-type|x-goog-.*)$/.test(name))
    .sort();
  const lines = names.map((name) => `${name}:${sent[name]}\n`).join("");
  const canonical = [method, path, "", lines, names.join(";"), sent[BODY_HASH]].join("\n");
  const scope = [time.slice(0, 8), "auto", "storage", "goog4_request"];
  const toSign = [ALGORITHM, time, scope.join("/"), sha256(canonical)].join("\n");

  let digest: Buffer = Buffer.from(`GOOG4${keys.secretKey}`);
  for (const text of [...scope, toSign]) digest = createHmac("sha256", digest).update(text).digest();
  const credential = [keys.accessKey, ...scope].join("/");
  const authorization = `${ALGORITHM} Credential=${credential}, SignedHeaders=${names.join(";")}, Signature=${digest.toString("hex")}`;
  return { ...sent, authorization };
}
