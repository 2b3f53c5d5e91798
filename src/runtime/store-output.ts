import { createHash } from "node:crypto";
import { createReadStream, mkdirSync, readFileSync, statSync } from "node:fs";
import { unlink } from "node:fs/promises";
import { join } from "node:path";
import { commitManifest, outputKey, readManifest } from "../evidence/job-files.ts";
import { newToken } from "../ledger/ledger.ts";
import type { Job, Output } from "../lifecycle/job.ts";
import { type Manifest, withManifest } from "../lifecycle/restore.ts";
import { probeVideo } from "../media/inspect/probe.ts";
import { fullDiskAt } from "../storage/disk-space.ts";
import type { Context } from "./context.ts";
import type { Lease } from "./lease.ts";

type Origin = Pick<Manifest, "send" | "task" | "cost" | "sources" | "attempt">;

/** Most clips are smaller, and one just written is in the page cache: one read costs less than two streams. */
const READ_AT_ONCE_BYTES = 4_000_000;

export async function digestOf(stream: AsyncIterable<Buffer> | Buffer[]): Promise<{ sha256: string; bytes: number }> {
  const hash = createHash("sha256");
  let bytes = 0;
  for await (const chunk of stream) {
    hash.update(chunk);
    bytes += chunk.length;
  }
  return { sha256: hash.digest("hex"), bytes };
}

function examine(file: string) {
  const bytes = statSync(file).size <= READ_AT_ONCE_BYTES ? readFileSync(file) : undefined;
  return Promise.all([probeVideo(bytes ?? file), digestOf(bytes ? [bytes] : createReadStream(file))]);
}

/**
 * Temporary file, verify, store, manifest, ledger: in that order, so that each step can be repeated after a crash.
 * `make` writes the file and returns what it knows of it, or nothing if it gave up. It is not called when a manifest
 * shows that the work was done.
 */
export async function storeOutput<J extends Job>(
  context: Context,
  lease: Lease<J>,
  origin: Origin,
  make: (file: string) => Promise<Pick<Output, "posterAt" | "flaws"> | undefined>,
) {
  const { storage, settings } = context;
  const job = lease.stored.record;
  let manifest = await readManifest(storage, job);
  if (!manifest) {
    const file = join(settings.tmpDir, `${job.id}-${newToken()}.mp4`);
    // A cleaner of temporary files may have taken the folder.
    mkdirSync(settings.tmpDir, { recursive: true });
    try {
      const made = await make(file);
      if (!made) return;
      const [facts, digest] = await examine(file);
      const key = outputKey(job, digest.sha256, "mp4");
      await storage.putFile(key, file);
      manifest = await commitManifest(storage, job, {
        ...origin,
        generation: job.generation,
        output: { key, ...digest, ...facts, ...made },
      });
    } catch (error) {
      // ffmpeg on a full disk fails like a bad render, or leaves half a file. That must not use up the retries.
      throw (await fullDiskAt(settings.tmpDir)) ?? error;
    } finally {
      await unlink(file).catch(() => {});
    }
  }
  const stands = manifest;
  const { key, sha256, bytes, duration } = stands.output;
  await lease.advance(
    { event: "stored", attempt: { number: origin.attempt, output: { key, sha256, bytes, duration } } },
    (now, clock) => withManifest(now, stands, clock),
  );
}
