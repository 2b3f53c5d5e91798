import { expect, test } from "vitest";
import { CLOCK_SKEW_MS, matchHistory, referenceOf } from "../../src/providers/history.ts";
import { setUp } from "./harness.ts";

const NOW = 1_800_000_000_000;
const input = { image: "https://files.example/a.jpg?signature=s3cr3t", prompt: "Orbit", duration: 5 };
const send = { reference: referenceOf("m", input), model: "m", at: NOW };
const item = (task, changes = {}) => ({ task, model: "m", at: NOW, input, ...changes });
const other = (task, at = NOW) => item(task, { at, input: { ...input, image: task } });

async function match(sends, pages) {
  let read = 0;
  async function* history() {
    for (const page of pages) {
      read++;
      yield page;
    }
  }
  return { tasks: [...(await matchHistory(sends, history())).values()], read };
}

test("a match survives added, reordered and stringified fields, and a clock that lags", async () => {
  const stored = { seed: 1, duration: "5", prompt: "Orbit", image: input.image };
  expect((await match([send], [[item("t", { input: stored, at: NOW - CLOCK_SKEW_MS })]])).tasks).toEqual(["t"]);
});

test.each([
  ["another model", [item("t", { model: "n" })]],
  ["another prompt", [item("t", { input: { ...input, prompt: "Push in" } })]],
  ["a missing field", [item("t", { input: { image: input.image, prompt: "Orbit" } })]],
  ["a task from before the send", [item("t", { at: NOW - CLOCK_SKEW_MS - 1 })]],
  ["two tasks", [item("t"), item("u")]],
])("%s is no match", async (_what, page) => {
  expect((await match([send], [page])).tasks).toEqual([]);
});

test("a task that fits two sends goes to neither", async () => {
  const fuller = { ...input, resolution: "720p" };
  const second = { ...send, reference: referenceOf("m", fuller) };
  expect((await match([send, second], [[item("t", { input: fuller })]])).tasks).toEqual([]);
  expect((await match([send, send], [[item("t")]])).tasks).toEqual([]);
});

test("a task pushed onto the next page counts once, and a wholly repeated page is passed", async () => {
  const first = [other("a"), other("b")];
  expect((await match([send], [first, first, [other("b"), item("t")], [item("t"), other("c")]])).tasks).toEqual(["t"]);
});

test("reading stops past the oldest send, and where paging is ignored", async () => {
  expect((await match([send], [[other("a")], [other("b", NOW - CLOCK_SKEW_MS - 1)], [other("c", 0)]])).read).toBe(2);
  expect((await match([send], Array(100).fill([other("a")]))).read).toBeLessThan(10);
});

test.each([
  ["atlas", 4],
  ["fal", 2],
  ["replicate", 2],
  ["kling", 2],
])("%s finds many sends across pages in %i calls, while new tasks arrive", async (name, calls) => {
  const { sim, provider, request, submit } = await setUp(name);
  const lost = [];
  for (let count = 0; count < 22; count++) lost.push((await submit()).lost);
  const unrelated = () => sim.accept({}, { ...request, input: {} });
  for (let count = 0; count < 90; count++) await unrelated();

  const gate = sim.gate("history");
  const lookup = provider.findSubmissions(lost);
  await gate.reached;
  await unrelated();
  gate.release();
  const found = await lookup;
  expect(lost.map(({ reference }) => found.get(reference))).toEqual(sim.tasks.slice(0, 22).map(({ id }) => id));
  expect(sim.calls("history")).toHaveLength(calls);
});

test.each(["atlas", "replicate"])("%s cannot swap sends when its upload host gives them one URL", async (name) => {
  const { sim, provider, submit } = await setUp(name, { dedupeUploads: true });
  const lost = [];
  for (const changes of [{ params: { seed: 1 } }, { params: { seed: 2 } }, { prompt: "Push in" }, { duration: 5 }]) {
    lost.push((await submit(changes)).lost);
  }
  sim.fail("submit", "drop_request");
  lost.push((await submit({ ratio: "1:1" })).lost);
  expect(new Set(sim.tasks.map((task) => task.input.image)).size).toBe(1);
  const found = await provider.findSubmissions(lost);
  expect(lost.map(({ reference }) => found.get(reference))).toEqual([...sim.tasks.map(({ id }) => id), undefined]);
});

test.each([
  ["atlas", "new/model"],
  ["fal", "fal-ai/new/model"],
  ["replicate", "someone/animate:90388a62"],
])("%s finds sends of several models in one lookup", async (name, model) => {
  const { sim, provider, submit } = await setUp(name);
  const lost = [(await submit()).lost, (await submit({ model })).lost];
  expect([...(await provider.findSubmissions(lost)).values()]).toEqual(sim.tasks.map(({ id }) => id));
  expect(sim.tasks).toHaveLength(2);
});
