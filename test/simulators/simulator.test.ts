import { readFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { probeVideo } from "../../src/media/inspect/probe.ts";
import { factProblems, inspectFrames } from "../../src/media/inspect/review.ts";
import { scratchFile, setUp, signal } from "../providers/harness.ts";

test("outputs pass review, and differ from task to task", async () => {
  const { sim, provider, submit, poll } = await setUp("atlas");
  const wanted = { ratio: "16:9", duration: 6 };
  await submit(wanted);
  const file = await scratchFile();
  await provider.download((await poll((await submit(wanted)).task)).link, file, signal);
  const facts = await probeVideo(file);
  expect([...factProblems(facts, wanted), ...(await inspectFrames(file, facts)).problems]).toEqual([]);
  expect(sim.tasks[0].outputSha256).not.toBe(sim.tasks[1].outputSha256);
});

test("a gate holds a download halfway until it is released", async () => {
  const { sim, provider, submit, poll } = await setUp("atlas");
  const { link } = await poll((await submit()).task);
  const file = await scratchFile();
  const gate = sim.gate("download");
  const done = provider.download(link, file, signal);
  expect((await gate.reached).task).toBe(sim.tasks[0]);
  await expect.poll(async () => (await readFile(file)).length).toBeGreaterThan(0);
  const part = (await readFile(file)).length;
  gate.release();
  await done;
  expect((await readFile(file)).length).toBeGreaterThanOrEqual(2 * part);
});

test("tasks are in flight until the provider has finished them", async () => {
  const { sim, submit, poll } = await setUp("atlas", { latencyMs: Infinity });
  sim.doom("forever", { when: (task) => task.prompt === "Stuck" });
  for (const prompt of ["One", "Stuck", "Three"]) await submit({ prompt });
  sim.options.latencyMs = 0;
  await submit();
  expect(sim.maxInFlight).toBe(3);
  expect((await poll(sim.tasks[1].id)).phase).toBe("running");
});

test("a key that reaches the file host is noticed", async () => {
  const { sim } = await setUp("atlas");
  await fetch(`${sim.filesUrl}/outputs/a.mp4`, { headers: { authorization: "Bearer k" } });
  expect(sim.leakedKeys).toEqual(["Bearer k"]);
});
