// The providers' own clients speak to the simulators, so that an adapter and its simulator cannot share a mistake.
import { createFalClient } from "@fal-ai/client";
import RunwayML, { TaskFailedError } from "@runwayml/sdk";
import OpenAI from "openai";
import Replicate from "replicate";
import { expect, test } from "vitest";
import { sha256 } from "../../src/base/hash.ts";
import { jpeg, setUp } from "../providers/harness.ts";
import { PINNED } from "./replicate.ts";

const photo = new File([jpeg], "mug.jpg", { type: "image/jpeg" });
const checksumAt = async (link) => sha256(Buffer.from(await (await fetch(link)).arrayBuffer()));

/** A fetch that can reach the simulator and nothing else. */
const confinedTo = (sim) => (url, init) =>
  url.toString().startsWith("data:") || [sim.url, sim.filesUrl].includes(new URL(url).origin)
    ? fetch(url, init)
    : Promise.reject(new Error(`${url} is not the simulator`));

/** The adapter must make the requests that the SDK made. */
async function expectSameRequests(sim, submit, poll, imageField) {
  const count = sim.requests.length;
  await poll((await submit()).task);
  const routes = (calls) =>
    new Set(
      calls.map(
        ({ method, host, path }) => `${method} ${host} ${path.replace(/[0-9a-f-]{24,}.*?(?=\/status|$)/, "ID")}`,
      ),
    );
  expect([...routes(sim.requests.slice(0, count))]).toEqual(
    expect.arrayContaining([...routes(sim.requests.slice(count))]),
  );
  const [theirs, ours] = [sim.tasks[0], sim.tasks.at(-1)];
  expect(ours.input).toEqual({ ...theirs.input, [imageField]: expect.any(String) });
  expect([ours.imageSha256, theirs.imageSha256]).toEqual([sha256(jpeg), sha256(jpeg)]);
}

test("fal's client uploads, submits, waits and reads a failure", async () => {
  const { sim, request, submit, poll } = await setUp("fal");
  const fal = createFalClient({
    credentials: sim.options.key,
    fetch: confinedTo(sim),
    requestMiddleware: async (call) => ({ ...call, url: call.url.replace(/^https:\/\/[^/]+/, sim.url) }),
  });
  const input = { prompt: "Slow orbit", image_url: photo, duration: "4s", aspect_ratio: "9:16" };
  const { data } = await fal.subscribe(request.model, { input });
  expect(await checksumAt(data.video.url)).toBe(sim.tasks[0].outputSha256);

  sim.doom("moderation");
  await expect(fal.subscribe(request.model, { input })).rejects.toMatchObject({
    name: "ValidationError",
    fieldErrors: [{ type: "content_policy_violation" }],
  });
  await expectSameRequests(sim, submit, poll, "image_url");
});

test("Replicate's client uploads, submits, waits, lists and reads a failure", async () => {
  const { sim, request, submit, poll } = await setUp("replicate");
  const replicate = new Replicate({ auth: sim.options.key, baseUrl: `${sim.url}/v1`, fetch: confinedTo(sim) });
  const input = { prompt: "Slow orbit", image: photo, duration: 4, aspect_ratio: "9:16" };
  const { output } = await replicate.wait(await replicate.predictions.create({ model: request.model, input }));
  expect(await checksumAt(output)).toBe(sim.tasks[0].outputSha256);

  sim.doom("fail");
  const pinned = await replicate.predictions.create({ version: PINNED.version, input });
  await expect(replicate.wait(pinned)).rejects.toThrow("the model crashed");
  expect((await replicate.predictions.list()).results.map(({ model }) => model)).toEqual([PINNED.model, request.model]);
  expect(await replicate.accounts.current()).toHaveProperty("username");
  await expectSameRequests(sim, submit, poll, "image");
});

test("Runway's client uploads, submits, polls and reads a failure", async () => {
  const { sim, submit, poll } = await setUp("runway");
  const runway = new RunwayML({ apiKey: sim.options.key, baseURL: sim.url, fetch: confinedTo(sim), maxRetries: 0 });
  const { uri } = await runway.uploads.createEphemeral({ file: photo });
  const input = { model: "gen4.5", promptText: "Slow orbit", promptImage: uri, duration: 4, ratio: "720:1280" };
  const done = await runway.tasks.retrieve((await runway.imageToVideo.create(input)).id);
  expect(await checksumAt(done.output[0])).toBe(sim.tasks[0].outputSha256);

  sim.doom("moderation");
  const doomed = await runway.imageToVideo.create(input);
  await expect(runway.tasks.retrieve(doomed.id).waitForTaskOutput()).rejects.toBeInstanceOf(TaskFailedError);
  expect((await runway.organization.retrieve()).creditBalance).toBeGreaterThan(0);
  await expectSameRequests(sim, submit, poll, "promptImage");
});

test.each(["openai", "atlas"])(
  "the openai package chats with %s's simulator, and sends what the adapter does",
  async (name) => {
    const { sim, provider } = await setUp(name);
    const client = new OpenAI({
      apiKey: sim.options.key,
      baseURL: `${sim.url}/v1`,
      maxRetries: 0,
      fetch: confinedTo(sim),
    });
    const picture = { type: "image_url", image_url: { url: `data:image/jpeg;base64,${jpeg.toString("base64")}` } };
    const request = {
      model: "some/model",
      max_tokens: 50,
      messages: [{ role: "user", content: [{ type: "text", text: "Same?" }, picture] }],
    };
    const { choices } = await client.chat.completions.create(request);
    const prepared = await provider.prepareChat({ model: "some/model", params: {}, prompt: "Same?", maxTokens: 50 }, [
      jpeg,
    ]);
    expect((await prepared.send(() => {})).result.text).toBe(choices[0].message.content);
    const [theirs, ours] = sim.calls("submit").map(({ path, body, headers }) => [path, body, headers.authorization]);
    expect(ours).toEqual(theirs);

    sim.fail("submit", "no_credit");
    const refusal = name === "openai" ? { status: 429, code: "insufficient_quota" } : { status: 402 };
    await expect(client.chat.completions.create(request)).rejects.toMatchObject(refusal);
  },
);

test("the openai package has a voice from the simulator, and sends what the adapter does", async () => {
  const { sim, provider } = await setUp("openai");
  const client = new OpenAI({
    apiKey: sim.options.key,
    baseURL: `${sim.url}/v1`,
    maxRetries: 0,
    fetch: confinedTo(sim),
  });
  const sound = await client.audio.speech.create({
    model: "tts-1",
    input: "Hats",
    voice: "alloy",
    response_format: "mp3",
  });
  expect(sha256(Buffer.from(await sound.arrayBuffer()))).toBe(sim.tasks[0].outputSha256);
  await (await provider.prepareSpeech({ model: "tts-1", params: {}, prompt: "Hats", locale: "en-US" })).send(() => {});
  const [theirs, ours] = sim.calls("submit").map(({ path, body }) => [path, body]);
  expect(ours).toEqual(theirs);
});
