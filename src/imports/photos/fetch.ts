import { setTimeout as sleep } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import { messageOf } from "../../base/errors.ts";
import { nameKey, sha256 } from "../../base/hash.ts";
import type { Photo } from "../../evidence/import-files.ts";
import type { KnownPhoto } from "../../ledger/known-photos.ts";
import { IMAGE_LIMITS, inspectImage, UnusableImage } from "../../media/photos/image.ts";
import { BlockedAddress, type HttpClient, TooLarge } from "../../net/http-client.ts";

const PER_HOST = 6;
const AT_ONCE = 24;
const TRIES = 3;
const TIMEOUT_MS = 30_000;
const LONGEST_RETRY_AFTER_MS = 30_000;

/** Where fetched photos go, and what is remembered of them. */
export interface PhotoStore {
  keep(sha256: string, bytes: Buffer): Promise<void>;
  recall?(url: string): Promise<KnownPhoto | undefined>;
  remember?(url: string, photo: KnownPhoto): Promise<void>;
}

export const KEEP_NOTHING: PhotoStore = { keep: async () => {} };

/** The address of an image, or undefined for a path that is not below a base URL. */
export function imageUrl(image: string, base: string | undefined): string | undefined {
  if (/^https?:\/\//i.test(image)) return image;
  if (image.startsWith("//")) return `https:${image}`;
  return base && `${base.replace(/\/+$/, "")}/${image.replace(/^\/+/, "")}`;
}

export async function examinePhoto(store: PhotoStore, bytes: Buffer): Promise<Photo> {
  try {
    const photo = { ...(await inspectImage(bytes)), sha256: sha256(bytes) };
    await store.keep(photo.sha256, bytes);
    return photo;
  } catch (error) {
    if (error instanceof UnusableImage) return { problem: error.message };
    throw error;
  }
}

export function createPhotoFetcher(
  http: HttpClient,
  store: PhotoStore,
  retryMs: number,
): (url: string) => Promise<Photo> {
  const all = pLimit(AT_ONCE);
  const hosts = new Map<string, LimitFunction>();
  const underWay = new Map<string, Promise<Photo>>();

  async function fetchOnce(url: string): Promise<Photo | { problem: string; waitMs: number }> {
    const known = await store.recall?.(url);
    const headers: Record<string, string> = { accept: "image/jpeg, image/png, image/*;q=0.5" };
    if (known?.etag) headers["if-none-match"] = known.etag;
    if (known?.modified) headers["if-modified-since"] = known.modified;
    const reply = await http
      .fetch(url, { headers, maxBytes: IMAGE_LIMITS.bytes, timeoutMs: TIMEOUT_MS })
      .catch((error: unknown) => ({ error }));
    if ("error" in reply) {
      const isFinal = reply.error instanceof BlockedAddress || reply.error instanceof TooLarge;
      return { problem: `The image could not be fetched: ${messageOf(reply.error)}`, ...(!isFinal && { waitMs: 0 }) };
    }
    const movedTo = reply.movedTo && nameKey(reply.movedTo);
    if (reply.status === 304 && known)
      return { sha256: known.sha256, width: known.width, height: known.height, movedTo };
    if (reply.status !== 200) {
      const mayPass = reply.status >= 500 || reply.status === 429 || reply.status === 408;
      const waitMs = Math.min(Number(reply.headers["retry-after"]) * 1000 || 0, LONGEST_RETRY_AFTER_MS);
      return { problem: `The image's host answered ${reply.status}.`, ...(mayPass && { waitMs }) };
    }
    const photo = await examinePhoto(store, reply.body);
    const { etag, "last-modified": modified } = reply.headers;
    if ("sha256" in photo && (etag || modified)) await store.remember?.(url, { ...photo, etag, modified });
    return "sha256" in photo ? { ...photo, movedTo } : photo;
  }

  async function fetchPatiently(url: string): Promise<Photo> {
    const host = URL.parse(url)?.host;
    if (!host) return { problem: "This is not a valid URL." };
    const turn = hosts.get(host) ?? pLimit(PER_HOST);
    hosts.set(host, turn);
    for (let tries = 1; ; tries++) {
      const result = await turn(() => all(() => fetchOnce(url)));
      if (!("waitMs" in result)) return result;
      if (tries === TRIES) return { problem: result.problem };
      await sleep(Math.max(result.waitMs, retryMs * tries));
    }
  }

  return (url) => {
    const photo = underWay.get(url) ?? fetchPatiently(url).finally(() => underWay.delete(url));
    underWay.set(url, photo);
    return photo;
  };
}
