import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { diskStorage } from "../../src/storage/disk.ts";
import { honoursExclusiveCreate } from "../../src/storage/exclusive-check.ts";
import { StorageUnavailable } from "../../src/storage/storage.ts";
import { bytes, keysOf, lookups, storageContract } from "./contract.ts";

const scratch = fs.mkdtempSync(join(tmpdir(), "rq-disk-"));
afterAll(() => fs.rmSync(scratch, { recursive: true }));

describe("contract", () => {
  storageContract({
    open: (place) => diskStorage(join(scratch, place)),
    destroy: async (place) => fs.rmSync(join(scratch, place), { recursive: true }),
  });
});

test("a kill before the commit leaves no key, and a later start clears the leftover", async () => {
  const root = join(scratch, "killed");
  const script = `
    import { diskStorage } from "${new URL("../../src/storage/disk.ts", import.meta.url)}";
    const beforeCommit = async () => process.kill(process.pid, "SIGKILL");
    await diskStorage(process.argv[1]).create("jobs/1/intent", Buffer.from("x"), { beforeCommit });`;
  const writer = spawn(process.execPath, ["--import=tsx", "--input-type=module", "-e", script, root]);
  expect(await once(writer, "exit")).toEqual([null, "SIGKILL"]);
  expect(await keysOf(diskStorage(root), "")).toEqual([]);
  expect(fs.readdirSync(join(root, ".staging"))).toHaveLength(1);

  vi.setSystemTime(Date.now() + 2 * 3_600_000);
  onTestFinished(() => vi.useRealTimers());
  expect(await diskStorage(root).read("jobs/1/intent")).toBeUndefined();
  expect(fs.readdirSync(join(root, ".staging"))).toEqual([]);
});

test("an empty mount point is an outage, which ends when the volume is back", async () => {
  const root = join(scratch, "volume");
  const storage = diskStorage(root);
  await storage.create("jobs/1/intent", bytes("first"));
  fs.renameSync(root, `${root}-away`);
  fs.mkdirSync(root);
  for (const call of lookups(storage, "jobs/1/intent")) await expect(call()).rejects.toThrow(StorageUnavailable);
  expect(fs.readdirSync(root)).toEqual([]);

  fs.renameSync(`${root}-away`, root);
  expect(await storage.create("jobs/1/intent", bytes("second"))).toBe(false);
});

test("makes a subfolder again that somebody removed", async () => {
  const storage = diskStorage(join(scratch, "tidied"));
  await storage.put("cache/a/1", bytes("x"));
  fs.rmSync(join(scratch, "tidied/cache"), { recursive: true });
  await storage.put("cache/a/1", bytes("y"));
  expect(fs.readFileSync(fileURLToPath(storage.uri("cache/a/1")), "utf8")).toBe("y");
});

test.skipIf(!fs.existsSync("/dev/shm") && !process.env.CI)("copies a file from another file system", async () => {
  const elsewhere = fs.mkdtempSync("/dev/shm/rq-disk-");
  onTestFinished(() => fs.rmSync(elsewhere, { recursive: true }));
  fs.writeFileSync(join(elsewhere, "video"), "frames");
  const storage = diskStorage(join(scratch, "copied"));
  await storage.putFile("videos/v.mp4", join(elsewhere, "video"));
  expect(String(await storage.read("videos/v.mp4"))).toBe("frames");
});

test("the exclusive-create check catches a storage that looks first and writes after", async () => {
  const storage = diskStorage(join(scratch, "racy"));
  const create = async (key, content) => !(await storage.read(key)) && storage.put(key, content).then(() => true);
  expect(await honoursExclusiveCreate({ ...storage, create })).toBe(false);
});
