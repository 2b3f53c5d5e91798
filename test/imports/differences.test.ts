import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createRevision, readDifference, readRevision } from "../../src/evidence/revisions.ts";
import { diskStorage } from "../../src/storage/disk.ts";

async function stored(ids) {
  const dir = mkdtempSync(join(tmpdir(), "rq-differences-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const storage = diskStorage(dir);
  const difference = {
    facts: { prices: {} },
    products: ids.map((id) => ({ id, videos: 1, photos: [] })),
    removed: ids,
  };
  await createRevision(storage, "shop", { number: 1 }, difference);
  const revision = await readRevision(storage, "shop", 1);
  return { storage, difference, read: () => readDifference(storage, "shop", revision) };
}

const IDS = Array.from({ length: 2500 }, (_, index) => `${"椅子🪑".repeat(20)}\u2028\r\n${index}`);

test("a difference of many lines comes back whole, whatever characters its ids have", async () => {
  const { difference, read } = await stored(IDS);
  expect(await read()).toEqual({ ...difference, pastPhotos: [], lastPlaces: [] });
});

test("a difference that is cut off is an error, not a smaller catalog", async () => {
  const { storage, read } = await stored(IDS);
  for await (const key of storage.list("catalogs"))
    if (key.endsWith(".gz")) await storage.put(key, (await storage.read(key)).subarray(0, -2000));
  await expect(read()).rejects.toThrow("unexpected end of file");
});
