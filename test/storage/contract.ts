import { randomBytes, randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeEach, expect, test } from "vitest";
import { Refusal } from "../../src/base/errors.ts";
import { sha256 } from "../../src/base/hash.ts";
import { honoursExclusiveCreate } from "../../src/storage/exclusive-check.ts";
import { MissingObject, type Storage, StorageUnavailable } from "../../src/storage/storage.ts";

export interface Subject {
  /** A new client. Those with the same `place` share their objects, as processes would. */
  open(place: string): Storage;
  /** Removes the whole folder or bucket. */
  destroy(place: string): Promise<void>;
  races?: number;
  /** SeaweedFS has real folders, and removes empty ones in its own time. */
  keepsEmptyFolders?: boolean;
}

export const bytes = (content: string) => Buffer.from(content);

export async function keysOf(storage: Storage, folder: string): Promise<string[]> {
  const keys = [];
  for await (const key of storage.list(folder)) keys.push(key);
  return keys;
}

/** Every call whose answer could be taken to mean that `key` does not exist. */
export function lookups(storage: Storage, key: string) {
  return [
    () => storage.read(key),
    () => storage.size(key),
    () => storage.open(key),
    () => storage.withFile(key, async () => {}),
    () => keysOf(storage, key.split("/")[0]),
    () => keysOf(storage, ""),
    () => storage.create(key, bytes("second")),
    () => storage.putFile(key, import.meta.filename),
  ];
}

export function storageContract(subject: Subject) {
  const scratch = mkdtempSync(join(tmpdir(), "rq-contract-"));
  let place: string;
  let storage: Storage;

  beforeEach(() => {
    place = randomUUID();
    storage = subject.open(place);
  });
  afterAll(() => rmSync(scratch, { recursive: true }));

  function localFile(content: Buffer) {
    const file = join(scratch, randomUUID());
    writeFileSync(file, content);
    return file;
  }

  test("a missing key is missing", async () => {
    await storage.put("a/b/c", bytes("x"));
    for (const key of ["a/b/d", "x/y"]) {
      expect([await storage.read(key), await storage.size(key)]).toEqual([undefined, undefined]);
      await expect(storage.open(key)).rejects.toThrow(MissingObject);
      await expect(storage.withFile(key, async () => {})).rejects.toThrow(MissingObject);
    }
    expect(await keysOf(storage, "x")).toEqual([]);
    await storage.remove("x/y");
  });

  test("put replaces, and remove removes", async () => {
    await storage.put("a/b.json", bytes("one"));
    await storage.put("a/b.json", bytes("three"), { durable: false });
    expect([String(await storage.read("a/b.json")), await storage.size("a/b.json")]).toEqual(["three", 5]);
    await storage.put("a/b.json", bytes(""));
    expect([await storage.read("a/b.json"), await storage.size("a/b.json")]).toEqual([bytes(""), 0]);
    await storage.remove("a/b.json");
    expect(await storage.read("a/b.json")).toBeUndefined();
  });

  test("create keeps the first write, and says so only to the call that made it", async () => {
    expect(await storage.create("jobs/1/intent", bytes("first"))).toBe(true);
    expect(await storage.create("jobs/1/intent", bytes("second"))).toBe(false);
    expect(await storage.create("jobs/1/intent", bytes("first"))).toBe(false);
    expect(String(await storage.read("jobs/1/intent"))).toBe("first");
  });

  test("racing creates have one winner, whose bytes are stored", async () => {
    const racers = Array.from({ length: 8 }, () => subject.open(place));
    for (let round = 0; round < (subject.races ?? 10); round++) {
      const key = `jobs/${round}/intent`;
      const won = await Promise.all(racers.map((racer, index) => racer.create(key, bytes(`racer ${index}`))));
      expect(won.filter(Boolean)).toHaveLength(1);
      expect(String(await storage.read(key))).toBe(`racer ${won.indexOf(true)}`);
    }
  });

  test("nothing shows before beforeCommit is done, or ever if it throws", async () => {
    const veto = new Error("lease lost");
    const vetoed = storage.create("jobs/1/intent", bytes("x"), { beforeCommit: () => Promise.reject(veto) });
    await expect(vetoed).rejects.toBe(veto);
    let seen = ["not called"];
    const beforeCommit = async () => {
      seen = await keysOf(storage, "");
    };
    expect(await storage.create("jobs/1/intent", bytes("x"), { beforeCommit })).toBe(true);
    expect(seen).toEqual([]);
  });

  test("a large file that two writers store at once outlives its source, and is never replaced", async () => {
    const video = randomBytes(12_000_000);
    const files = [localFile(video), localFile(video)];
    await Promise.all(files.map((file) => subject.open(place).putFile("videos/v.mp4", file)));
    for (const file of files) rmSync(file);
    await storage.putFile("videos/v.mp4", localFile(bytes("other")));
    expect(await storage.withFile("videos/v.mp4", async (file) => sha256(readFileSync(file)))).toBe(sha256(video));
  });

  test("a file that cannot be read stores nothing", async () => {
    await expect(storage.putFile("videos/v.mp4", join(scratch, "absent"))).rejects.toThrow(StorageUnavailable);
    expect(await keysOf(storage, "")).toEqual([]);
  });

  test("open streams the object or a range, and withFile passes its user's error on", async () => {
    await storage.put("digits", bytes("0123456789"));
    expect(await text(await storage.open("digits"))).toBe("0123456789");
    expect(await text(await storage.open("digits", { start: 2, end: 4 }))).toBe("234");
    expect(await text(await storage.open("digits", { start: 0, end: 0 }))).toBe("0");
    const failure = new Error("does not decode");
    await expect(storage.withFile("digits", () => Promise.reject(failure))).rejects.toBe(failure);
  });

  test("folders gives those right below one, and not one that was removed with its last key", async () => {
    for (const key of ["a/one/x", "a/one/deep/y", "a/two/x", "a/file", "ab/other/x"])
      await storage.put(key, bytes("x"));
    const foldersOf = async (folder: string) => {
      const found = [];
      for await (const key of storage.folders(folder)) found.push(key);
      return found.sort();
    };
    expect([await foldersOf("a"), await foldersOf("none")]).toEqual([["a/one", "a/two"], []]);
    await storage.remove("a/two/x", { andFolder: true });
    await storage.remove("a/one/x", { andFolder: true });
    const left = (await foldersOf("a")).filter((folder) => !subject.keepsEmptyFolders || folder !== "a/two");
    expect([left, await keysOf(storage, "a")]).toEqual([["a/one"], ["a/file", "a/one/deep/y"]]);
  });

  test("list gives every key below a folder once, past a page's end, with each subfolder's together", async () => {
    const keys = Array.from({ length: 1020 }, (_, index) => `jobs/${index % 12}/${index % 5}/${index}.json`);
    const waiting = [...keys, "jobs-old/1", "other/jobs/1"];
    const writer = async () => {
      for (let key = waiting.pop(); key; key = waiting.pop()) await storage.put(key, bytes(""), { durable: false });
    };
    await Promise.all(Array.from({ length: 8 }, writer));

    const listed = await keysOf(storage, "jobs");
    expect(listed.toSorted()).toEqual(keys.toSorted());
    const folders = listed.map((key) => key.slice(0, key.lastIndexOf("/")));
    expect(folders.filter((folder, index) => folder !== folders[index - 1])).toHaveLength(60);
    expect(await keysOf(storage, "jobs/1/")).toHaveLength(85);
  });

  test("refuses keys that could lead outside", async () => {
    for (const key of ["../x", "a/../../x", "/x", "a//b", "..\\x", ".staging/x", "a\0b"]) {
      const writes = [() => storage.put(key, bytes("x")), () => storage.remove(key), () => keysOf(storage, key)];
      const reads = lookups(storage, key).toSpliced(4, 2);
      for (const call of [...writes, ...reads]) await expect(call()).rejects.toThrow(Refusal);
    }
  });

  test("passes the exclusive-create check, which leaves nothing behind", async () => {
    expect(await honoursExclusiveCreate(storage)).toBe(true);
    expect(await keysOf(storage, "")).toEqual([]);
  });

  test("once it has vanished, no key reads as missing, even after a write", async () => {
    await storage.create("jobs/1/intent", bytes("first"));
    await subject.destroy(place);
    await storage.put("jobs/1/receipt", bytes("x")).catch(() => {});
    for (const call of lookups(storage, "jobs/1/intent")) await expect(call()).rejects.toThrow(StorageUnavailable);
  });
}
