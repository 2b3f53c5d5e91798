import pLimit from "p-limit";
import { Refusal, Unreachable } from "../../base/errors.ts";
import { forkBeside } from "../../base/own-process.ts";
import { Packs } from "../../base/packs.ts";
import { withNamelessFile } from "../../base/temporary-file.ts";
import { isPacked } from "../../catalog/files/open.ts";
import { stop } from "../../catalog/findings.ts";
import type { Catalog, ProductBatch, ReadOptions } from "../../catalog/product.ts";
import { unreadable } from "../../catalog/read-catalog.ts";
import type { FeedItem } from "../../feeds/platform-feed.ts";
import type { ReadingName } from "./readings.ts";
import { readInPacks } from "./readings.ts";

/*
 * A large file is read in a process of its own. So a server goes on answering, gets the memory back, and outlives a
 * file that is too much.
 */

export interface Request {
  name: ReadingName;
  hasTranslations: boolean;
  options: ReadOptions;
}

export type Reply = { packed: Uint8Array } | { whole: unknown } | { failure: string; isRefusal: boolean };

/** Up to this, reading takes less time than starting a process. */
const SMALL_BYTES = 200_000;
/** Rows are kept outside the heap, so only a freak file comes near this. */
const HEAP_MB = 1024;
const TOO_MUCH = "The file takes more memory to read than there is for it. Split it, and import with --partial.";

const readers = pLimit(2);

class ReaderDied extends Refusal {}

function inReader(request: Request, files: number[], packs: Packs<unknown>): Promise<unknown> {
  const reader = forkBeside(
    import.meta.url,
    "reader-process",
    {
      // V8 would let the heap grow to four times what is in use.
      execArgv: [`--max-old-space-size=${HEAP_MB}`, "--max-semi-space-size=4", "--heap-growing-percent=30"],
      env: { MALLOC_ARENA_MAX: "1" },
    },
    files,
  );
  return new Promise((resolve, reject) => {
    reader.on("message", (reply: Reply) => {
      if ("packed" in reply) packs.add(Buffer.from(reply.packed));
      else if ("whole" in reply) resolve(reply.whole);
      else reject(new (reply.isRefusal ? Refusal : Error)(reply.failure));
    });
    reader.on("error", reject).on("exit", (status, signal) => {
      const isOutOfMemory = signal === "SIGABRT" || signal === "SIGKILL";
      reject(
        isOutOfMemory
          ? new ReaderDied(TOO_MUCH)
          : new Unreachable(`Reading the file was cut short (${signal ?? status}).`),
      );
    });
    reader.send(request);
  }).finally(() => reader.kill("SIGKILL"));
}

async function read<Batch>(name: ReadingName, bytes: Uint8Array, { translations, ...options }: Options) {
  const batches = new Packs<Batch>();
  const isSmall = (file: Uint8Array | undefined) => !file || (file.length <= SMALL_BYTES && !isPacked(file));
  if (isSmall(bytes) && isSmall(translations))
    return { batches, whole: await readInPacks(name, bytes, { ...options, translations }, (one) => batches.add(one)) };

  const apart = (...files: number[]) =>
    inReader({ name, hasTranslations: Boolean(translations), options }, files, batches);
  const whole = await readers(() =>
    withNamelessFile(bytes, (file) =>
      translations ? withNamelessFile(translations, (other) => apart(file, other)) : apart(file),
    ),
  );
  return { batches, whole };
}

type Options = Omit<ReadOptions, "translations"> & { translations?: Uint8Array };

export async function readCatalogApart(
  bytes: Uint8Array,
  options: Options,
): Promise<Catalog & { batches: Packs<ProductBatch> }> {
  try {
    const { batches, whole } = await read<ProductBatch>("catalog", bytes, options);
    return { ...(whole as Catalog), batches };
  } catch (error) {
    if (!(error instanceof ReaderDied)) throw error;
    return { ...unreadable(stop(null, "file", "", error.message)), batches: new Packs() };
  }
}

export async function readPlatformFeedApart(bytes: Uint8Array): Promise<FeedItem[]> {
  const items: FeedItem[] = [];
  for await (const some of (await read<FeedItem[]>("platformFeed", bytes, { now: new Date() })).batches)
    items.push(...some);
  return items;
}
