import { readFile } from "node:fs/promises";
import { describe, expect, test } from "vitest";
import { sha256 } from "../../src/base/hash.ts";
import { jpeg, providersFor, scratchFile, setUp, signal } from "./harness.ts";

const asking = (model, fields = {}) => ({ model, params: {}, prompt: 'Işıklı "Чайник" $& 🫖', ...fields });
const sent = async (prepared) => (await prepared).send(() => {});

const CALLS = {
  chat: (provider, fields) => provider.prepareChat(asking("some/model", { maxTokens: 500, ...fields }), []),
  speech: (provider, fields) => provider.prepareSpeech(asking("tts-1", { locale: "tr-TR", ...fields })),
};

describe.each([
  ["atlas", "chat"],
  ["openai", "chat"],
  ["openai", "speech"],
])("%s's %s, whose reply is the result", (name, call) => {
  test("is one paid request", async () => {
    const { sim, provider } = await setUp(name);
    const prepared = await CALLS[call](provider);
    expect([prepared.carriesResult, prepared.reference, sim.charges]).toEqual([true, undefined, 0]);
    const { outcome, result } = await sent(prepared);
    expect(outcome).toBe("answered");
    expect(sim.tasks).toMatchObject([{ prompt: asking().prompt }]);
    expect(result).toEqual(
      call === "chat" ? { text: sim.options.writer(sim.tasks[0]), finish: "stop" } : sim.outputOf(sim.tasks[0]),
    );
  });

  test.each([
    ["rate_limit", "rate_limit"],
    ["bad_key", "auth"],
    ["no_credit", "balance"],
    ["bad_request", "invalid_request"],
    ["not_found", "invalid_request"],
    ["flagged", "moderation"],
  ])("that meets %s is refused as %s", async (fault, errorClass) => {
    const { sim, provider } = await setUp(name);
    sim.fail("submit", fault);
    expect(await sent(CALLS[call](provider))).toMatchObject({ outcome: "refused", fault: { class: errorClass } });
    expect([sim.calls("submit").length, sim.charges]).toEqual([1, 0]);
  });

  test.each(["drop_reply", "error_after", "no_id", "html", "truncate", "error", "redirect"])(
    "that meets %s is unknown, and is not repeated",
    async (fault) => {
      const { sim, provider } = await setUp(name);
      sim.fail("submit", fault);
      expect((await sent(CALLS[call](provider))).outcome).toBe("unknown");
      expect(sim.calls("submit")).toHaveLength(1);
    },
  );

  test("fails where a 200 holds an error", async () => {
    const { sim, provider } = await setUp(name);
    sim.doom("fail");
    expect(await sent(CALLS[call](provider))).toMatchObject({
      outcome: "failed",
      fault: { class: "provider_failed", message: expect.stringContaining("the model crashed") },
    });
  });
});

test("Atlas's own code inside a 200 is the status", async () => {
  const { sim, provider } = await setUp("atlas");
  sim.fail("submit", "no_credit_in_200");
  expect(await sent(CALLS.chat(provider))).toMatchObject({ outcome: "refused", fault: { class: "balance" } });
});

test("a chat has a limit of tokens unless its params set one, and takes the cost that its server reports", async () => {
  const { sim, provider } = await setUp("openai", { chatCost: 0.0004 });
  expect(await sent(CALLS.chat(provider))).toMatchObject({ cost: 400, usage: { prompt_tokens: 20 } });
  await sent(CALLS.chat(provider, { params: { max_completion_tokens: 9 } }));
  expect(sim.tasks.map(({ input }) => [input.max_tokens, input.max_completion_tokens])).toEqual([
    [500, undefined],
    [undefined, 9],
  ]);
});

test("only OpenAI's base URL may have a path", () => {
  expect(providersFor({ OPENAI_BASE_URL: "http://127.0.0.1:9/api/v1/" }).get("openai").address).toBe(
    "http://127.0.0.1:9/api/v1",
  );
  expect(() => providersFor({ OPENAI_BASE_URL: "http://127.0.0.1:9/v1?key=1" })).toThrow(/OPENAI_BASE_URL/);
  expect(() => providersFor({ ATLASCLOUD_BASE_URL: "http://127.0.0.1:9/v1" })).toThrow(/no path/);
});

const uploaded = expect.stringMatching(/^http.*\.jpg$/);
const { prompt } = asking();

test.each([
  ["atlas", "Image", "bria/rmbg-2.0/remove-background", { prompt: "" }, { image: uploaded }],
  ["atlas", "Image", "google/nano-banana-2/edit", {}, { images: [uploaded], prompt }],
  ["atlas", "Image", "new/model", { params: { images: ["$image"] } }, { images: [uploaded], prompt }],
  [
    "atlas",
    "Speech",
    "bytedance/seed-audio-1.0",
    { params: { language: "$language" } },
    { text: prompt, language: "tr" },
  ],
  ["fal", "Image", "fal-ai/birefnet/v2", { prompt: "" }, { image_url: uploaded }],
  ["fal", "Image", "fal-ai/nano-banana-2/edit", {}, { image_urls: [uploaded], prompt }],
  ["fal", "Image", "fal-ai/bria/product-shot", {}, { image_url: uploaded, scene_description: prompt }],
  ["fal", "Speech", "fal-ai/elevenlabs/tts/eleven-v3", {}, { text: prompt, timestamps: true }],
  ["fal", "Speech", "fal-ai/minimax/speech-2.6-hd", {}, { prompt, output_format: "url" }],
])("%s's %s task at %s is made, found in the history and collected", async (name, what, model, fields, input) => {
  const { sim, provider } = await setUp(name);
  const request = asking(model, { ...(what === "Image" ? { image: sha256(jpeg) } : { locale: "tr-TR" }), ...fields });
  const prepared = await provider[`prepare${what}`](request, jpeg, "nonce");
  const { task } = await sent(prepared);
  expect(sim.tasks).toMatchObject([{ id: task, makes: what.toLowerCase() }]);
  expect({ ...sim.tasks[0].input, model }).toEqual({ ...input, model });
  const { reference } = prepared;
  expect(await provider.findSubmissions([{ reference, model, at: Date.now() }])).toEqual(new Map([[reference, task]]));

  const [file, { link, timings }] = [await scratchFile(), await provider.poll(task, model)];
  await provider.download(link, file, signal);
  expect(sha256(await readFile(file))).toBe(sim.tasks[0].outputSha256);
  expect(timings?.map(({ text }) => text).join("")).toBe(input.timestamps && prompt);
});
