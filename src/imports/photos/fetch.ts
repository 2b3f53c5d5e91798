import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { messageOf } from "../../base/errors.ts";
import { nameKey, sha256 } from "../../base/hash.ts";
import { oncePerKey } from "../../base/memoize.ts";
import type { Photo } from "../../evidence/import-files.ts";
import type { KnownPhoto } from "../../ledger/known-photos.ts";
import { IMAGE_LIMITS, inspectImage, UnusableImage } from "../../media/photos/image.ts";
import { BlockedAddress, type HttpClient, TooLarge } from "../../net/http-client.ts";
import { downloadBehind } from "../../net/share-links.ts";
import { askedWaitMs, HostPace } from "./host-pace.ts";

const AT_ONCE = 24;
/** By why they fail. The host's pace ends those of the last kind. */
const TRIES = { passing: 3, busy: 20, closed: Number.POSITIVE_INFINITY };
const TIMEOUT_MS = 30_000;
const GIVEN_UP = { problem: "The image's host refuses more requests for now. Use `retry` later." };

/** `passing` may be over at the next try. With `busy` the host begins to refuse requests, and with `closed` it goes on. */
type Failure = { problem: string; cause: keyof typeof TRIES };

const isFailure = (result: Photo | Failure): result is Failure => "cause" in result;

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
  stopping?: AbortSignal,
): (url: string) => Promise<Photo> {
  const all = pLimit(AT_ONCE);
  const paceOf = oncePerKey(() => new HostPace(retryMs));
  const underWay = new Map<string, Promise<Photo>>();

  async function fetchOnce(url: string, pace: HostPace, onAnswered: () => void): Promise<Photo | Failure> {
    const known = await store.recall?.(url);
    const headers: Record<string, string> = { accept: "image/jpeg, image/png, image/*;q=0.5" };
    if (known?.etag) headers["if-none-match"] = known.etag;
    if (known?.modified) headers["if-modified-since"] = known.modified;
    const download = downloadBehind(new URL(url));
    const reply = await http
      .fetch(download?.href ?? url, { headers, maxBytes: IMAGE_LIMITS.bytes, timeoutMs: TIMEOUT_MS })
      .catch((error: unknown) => ({ error }));
    if ("error" in reply) {
      const isFinal = reply.error instanceof BlockedAddress || reply.error instanceof TooLarge;
      return {
        problem: `The image could not be fetched: ${messageOf(reply.error)}`,
        ...(!isFinal && { cause: "passing" }),
      };
    }
    const askedMs = askedWaitMs(reply.headers);
    if (reply.status === 429 || (reply.status >= 400 && askedMs !== undefined)) {
      const cause = pace.isRefusing ? "closed" : "busy";
      pace.refused(askedMs);
      return { problem: `The image's host answered ${reply.status}.`, cause };
    }
    pace.answered();
    onAnswered();
    const movedTo = reply.movedTo && nameKey(reply.movedTo);
    if (reply.status === 304 && known)
      return { sha256: known.sha256, width: known.width, height: known.height, movedTo };
    if (reply.status !== 200) {
      const mayPass = reply.status >= 500 || reply.status === 408;
      return { problem: `The image's host answered ${reply.status}.`, ...(mayPass && { cause: "passing" }) };
    }
    const photo = await examinePhoto(store, reply.body);
    const { etag, "last-modified": modified } = reply.headers;
    if ("sha256" in photo && (etag || modified)) await store.remember?.(url, { ...photo, etag, modified });
    if ("sha256" in photo) return { ...photo, movedTo };
    return download ? { problem: `${photo.problem} Share it with anyone who has the link.` } : photo;
  }

  /** The host's turn ends with its answer, so it need not wait while the photo is examined and stored. */
  async function fetchInTurn(url: string, pace: HostPace): Promise<Photo | Failure> {
    let result: Promise<Photo | Failure> | undefined;
    const ask = (endTurn: () => void) => {
      result = all(() => fetchOnce(url, pace, endTurn));
      result.then(endTurn, endTurn);
    };
    await pace.inTurn(() => new Promise<void>(ask), stopping);
    return result ?? GIVEN_UP;
  }

  async function fetchPatiently(url: string): Promise<Photo> {
    const host = URL.parse(url)?.host;
    if (!host) return { problem: "This is not a valid URL." };
    const pace = paceOf(host);
    const failures = { passing: 0, busy: 0, closed: 0 };
    for (;;) {
      const result = await fetchInTurn(url, pace);
      if (!isFailure(result)) return result;
      if (++failures[result.cause] === TRIES[result.cause]) return { problem: result.problem };
      if (result.cause === "passing") await sleep(retryMs * failures.passing);
    }
  }

  return (url) => {
    const photo = underWay.get(url) ?? fetchPatiently(url).finally(() => underWay.delete(url));
    underWay.set(url, photo);
    return photo;
  };
}
