import { pipeline, Readable } from "node:stream";
import { crc32, createGunzip } from "node:zlib";
import { messageOf } from "../../base/errors.ts";
import { lazily } from "../../base/lazy.ts";
import { refuseBeyond, UnreadableFile } from "./table.ts";

const CHUNK_BYTES = 1 << 16;
const MOST_ENTRIES = 100_000;

const yauzl = lazily<typeof import("yauzl")>("yauzl");

/** A file's bytes, which can be read from the start again and again. */
export type Content = () => AsyncIterable<Buffer> | Iterable<Buffer>;

/** The same, for a file that needs no unpacking. */
export type PlainContent = () => Iterable<Buffer>;

export interface ZipEntry {
  name: string;
  /** Unpacked. Reading more than this fails. */
  bytes: number;
  content: Content;
}

export function contentOf({ buffer, byteOffset, length }: Uint8Array): PlainContent {
  const bytes = Buffer.from(buffer, byteOffset, length);
  return function* () {
    for (let start = 0; start < bytes.length; start += CHUNK_BYTES) yield bytes.subarray(start, start + CHUNK_BYTES);
  };
}

export async function bytesOf(content: Content, most = Number.POSITIVE_INFINITY): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of content()) {
    chunks.push(chunk);
    length += chunk.length;
    if (length >= most) break;
  }
  return Buffer.concat(chunks, Math.min(length, most));
}

export async function unpacked(content: Content): Promise<PlainContent> {
  const chunks: Buffer[] = [];
  for await (const chunk of content()) chunks.push(chunk);
  return () => chunks;
}

function damaged(kind: string, error: unknown): never {
  if (error instanceof UnreadableFile) throw error;
  throw new UnreadableFile(
    `The ${kind} file is damaged or cut off (${messageOf(error)}). Export or download it again.`,
  );
}

/** Unpacks it once and keeps nothing, so that one that is damaged or too large is refused before it takes any memory. */
export async function gunzipped(packed: Content): Promise<Content> {
  const content = () => pipeline(Readable.from(packed()), createGunzip({ chunkSize: 4 * CHUNK_BYTES }), () => {});
  try {
    let length = 0;
    for await (const chunk of content()) {
      length += chunk.length;
      refuseBeyond("fileBytes", length);
    }
  } catch (error) {
    damaged("gzip", error);
  }
  return content;
}

export async function zipEntries(bytes: Buffer): Promise<ZipEntry[]> {
  const entries: ZipEntry[] = [];
  try {
    const zip = await yauzl().fromBufferPromise(bytes);
    if (zip.entryCount > MOST_ENTRIES)
      throw new UnreadableFile("The zip holds too many files. Pack the catalog alone.");
    for await (const entry of zip.eachEntry()) {
      async function* content() {
        if (entry.isEncrypted()) throw new UnreadableFile("The zip needs a password. Pack it without one.");
        try {
          let sum = 0;
          for await (const chunk of await zip.openReadStreamPromise(entry)) {
            sum = crc32(chunk, sum);
            yield* contentOf(chunk)();
          }
          if (sum !== entry.crc32) throw new Error("its checksum is wrong");
        } catch (error) {
          damaged("zip", error);
        }
      }
      entries.push({ name: entry.fileName, bytes: entry.uncompressedSize, content });
    }
  } catch (error) {
    damaged("zip or workbook", error);
  }
  return entries;
}
