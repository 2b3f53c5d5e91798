import { createHash } from "node:crypto";
import { createReadStream, mkdirSync, readFileSync, statSync } from "node:fs";
import { unlink } from "node:fs/promises";
import { join } from "node:path";
import { commitManifest, outputKey, readManifest } from "../evidence/job-files.ts";
import { newToken } from "../ledger/ledger.ts";
import type { Cue, Job, Output } from "../lifecycle/job.ts";
import { type Manifest, withManifest } from "../lifecycle/restore.ts";
import { fullDiskAt } from "../storage/disk-space.ts";
import type { Context } from "./context.ts";
import type { Lease } from "./lease.ts";
import { examineOutput } from "./outputs.ts";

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

async function examine(job: Job, file: string, timings: Cue[] | undefined) {
  const whole = () => (statSync(file).size <= READ_AT_ONCE_BYTES ? readFileSync(file) : undefined);
  const before = whole();
  const facts = await examineOutput(job, { file, bytes: before, timings });
  const bytes = facts.text === undefined ? before : whole();
  return { ...facts, ...(await digestOf(bytes ? [bytes] : createReadStream(file))) };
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
  make: (file: string) => Promise<(Pick<Output, "posterAt" | "flaws"> & { timings?: Cue[] }) | undefined>,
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
      const { extension, flaws = made.flaws, ...facts } = await examine(job, file, made.timings);
      const key = outputKey(job, facts.sha256, extension);
      await storage.putFile(key, file);
      manifest = await commitManifest(storage, job, {
        ...origin,
        generation: job.generation,
        output: { key, ...facts, posterAt: made.posterAt, flaws: flaws?.length ? flaws : undefined },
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
