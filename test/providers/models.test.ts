import { expect, test } from "vitest";
import { providerRules } from "../../src/providers/registry.ts";
import { MODELS, setUp } from "./harness.ts";

const problems = (name, changes) =>
  providerRules[name].problems({ model: MODELS[name], params: {}, ratio: "9:16", duration: 4, ...changes });

test.each([
  ["atlas", { duration: 3 }, "cannot make 3 seconds"],
  ["atlas", { duration: 4.5 }, "cannot make 4.5 seconds"],
  ["atlas", { ratio: "4:5" }, "cannot make 4:5; it makes 9:16, 1:1, 16:9"],
  ["atlas", { model: "alibaba/wan-2.7/image-to-video", params: { resolution: "720p" } }, 'it takes "720P", "1080P"'],
  ["atlas", { params: { model: "other" } }, "params.model"],
  ["atlas", { params: { prompt: "other" } }, "params.prompt"],
  ["atlas", { params: { image: "https://example.com/a.jpg" } }, "params.image"],
  ["atlas", { params: { duration: 10 } }, "params.duration"],
  ["atlas", { params: { ratio: "16:9" } }, "params.ratio"],
  ["atlas", { params: { ratio: "adaptive" } }, "params.ratio"],
  ["atlas", { params: { aspect_ratio: "9:16" } }, "params.aspect_ratio"],
  ["atlas", { params: { last_image: "$image" } }, "unlisted"],
  ["atlas", { model: "new/model", params: { duration: "10s" } }, "params.duration"],
  ["atlas", { model: "new/model", params: { aspect_ratio: "1:1" } }, "write $ratio"],
  ["atlas", { model: "new/model", params: { prompt: "$image" } }, "params.prompt"],
  ["fal", { duration: 5 }, "it makes 4, 6, 8"],
  ["fal", { params: { duration: 4 } }, "params.duration"],
  ["fal", { model: "fal-ai/new", params: { image_url: "x" } }, "params.image_url"],
  ["fal", { model: "fal-ai/new", params: { sync_mode: true } }, "params.sync_mode"],
  ["fal", { model: "fal-ai/veo3.1/fast/image-to-video", params: { sync_mode: true } }, "params.sync_mode"],
  ["fal", { model: "fal-ai/../storage" }, "not a model name"],
  ["fal", { model: "fal-ai/new?fal_webhook=x" }, "not a model name"],
  ["replicate", { model: "owner/name/../../files" }, "not a model name"],
  ["kling", { model: "../tasks" }, "not a model name"],
  ["runway", { params: { promptText: "other" } }, "params.promptText"],
  ["runway", { model: "veo3.1", ratio: "1:1" }, "cannot make 1:1"],
  ["runway", { model: "veo3.1", params: { ratio: "1920:1080" } }, "params.ratio"],
  ["runway", { model: "new", ratio: "4:5", params: { ratio: "832:1104" } }, "params.ratio"],
])("%s refuses %j", (name, changes, reason) => {
  expect(problems(name, changes)).toEqual([expect.stringContaining(reason)]);
});

test.each([
  ["atlas", { params: { duration: 4, ratio: "9:16", resolution: "720p", seed: 7, constructor: 1 } }],
  ["atlas", { model: "bytedance/seedance-2.5/image-to-video", ratio: "4:5", params: { ratio: "adaptive" } }],
  ["atlas", { model: "constructor", ratio: "4:5", duration: 60 }],
  ["runway", { model: "veo3.1", params: { ratio: "1080:1920" } }],
  ["runway", { model: "new", ratio: "4:5", params: { ratio: "$ratio" } }],
  ["sandbox", { ratio: "4:5", duration: 60 }],
])("%s allows %j", (name, changes) => {
  expect(problems(name, changes)).toEqual([]);
});

test("a model has its own limits", () => {
  expect(providerRules.runway.limits("gen4.5").maxPromptLength).toBe(1000);
});

const photo = expect.stringMatching(/\.jpg$/);
const prompt = "Slow orbit";

test.each([
  [
    "atlas",
    { params: { resolution: "720p" } },
    { model: MODELS.atlas, image: photo, prompt, duration: 4, ratio: "9:16", resolution: "720p" },
  ],
  [
    "atlas",
    { model: "google/veo3.1-fast/image-to-video" },
    { model: "google/veo3.1-fast/image-to-video", image: photo, prompt, duration: 4, aspect_ratio: "9:16" },
  ],
  [
    "atlas",
    { model: "new/model", params: { first_frame: "$image", size: "$ratio", duration: "4s" } },
    { model: "new/model", first_frame: photo, prompt, duration: "4s", size: "9:16" },
  ],
  [
    "fal",
    { model: "fal-ai/kling-video/v3/standard/image-to-video" },
    { start_image_url: photo, prompt, duration: "4" },
  ],
  ["kling", { params: { resolution: "1080p" } }, { duration: 4, multi_shot: false, resolution: "1080p" }],
])("%s spells %j in the model's own fields", async (name, changes, input) => {
  const { sim, submit } = await setUp(name);
  await submit(changes);
  const { body } = sim.calls("submit")[0];
  expect(body.settings ?? body).toEqual(input);
});
