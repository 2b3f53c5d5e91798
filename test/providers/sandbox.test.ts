import { dirname } from "node:path";
import { expect, test, vi } from "vitest";
import { sha256 } from "../../src/base/hash.ts";
import { blobKey } from "../../src/evidence/blobs.ts";
import { probeVideo } from "../../src/media/inspect/probe.ts";
import { factProblems } from "../../src/media/inspect/review.ts";
import { diskStorage } from "../../src/storage/disk.ts";
import { faultOf, jpeg, providersFor, scratchFile, signal } from "./harness.ts";

const request = { model: "any", params: {}, prompt: "Orbit", ratio: "4:5", duration: 1.5, image: sha256(jpeg) };

test("a task that one worker sent is found, polled and rendered by another", async () => {
  const file = await scratchFile();
  const storage = diskStorage(dirname(file));
  const [first, second] = [1, 2].map(() => providersFor({}, { storage }).get("sandbox"));
  const { reference, send } = await first.prepareClip(request, jpeg, "mark-1");
  const onSent = vi.fn();
  const { task } = await send(onSent);
  expect(onSent).toHaveBeenCalledOnce();
  expect((await first.prepareClip(request, jpeg, "mark-2")).reference).not.toBe(reference);
  expect((await second.findSubmissions([{ reference, model: "any", at: 0 }])).get(reference)).toBe(task);

  const { link, cost } = await second.poll(task, "any");
  expect(cost).toBe(0);
  expect(await faultOf(second.download(link, file, signal))).toMatchObject({ class: "download" });
  await storage.put(blobKey(request.image), jpeg);
  await second.download(link, file, signal);
  expect(factProblems(await probeVideo(file), request)).toEqual([]);
}, 30_000);

test("an id that the sandbox did not make is missing", async () => {
  const sandbox = providersFor({}).get("sandbox");
  expect(await faultOf(sandbox.poll("sandbox-../x-9x16-4-m", "any"))).toMatchObject({ class: "task_missing" });
});
