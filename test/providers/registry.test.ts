import { expect, test, vi } from "vitest";
import { Refusal } from "../../src/base/errors.ts";
import { createProviders } from "../../src/providers/registry.ts";
import { faultOf, jpeg, MODELS, providersFor } from "./harness.ts";

test("a customary key variable will do, and the sandbox needs none", () => {
  const names = ["atlas", "fal", "replicate", "runway", "kling", "sandbox"];
  const providers = providersFor({ FAL_KEY: "k", REPLICATE_API_TOKEN: "k", RUNWAYML_API_SECRET: "k" });
  expect(names.map(providers.missingKey).filter(Boolean)).toEqual(["ATLASCLOUD_API_KEY", "KLING_API_KEY"]);
});

test("providers are cached by address, and an unknown one is refused", () => {
  const providers = providersFor({ ATLASCLOUD_BASE_URL: "https://gateway.example/" });
  expect(providers.get("atlas")).toBe(providers.get("atlas", "https://gateway.example"));
  expect(providers.get("atlas", "https://old.example").address).toBe("https://old.example");
  expect(() => providers.get("constructor")).toThrow(Refusal);
});

test.each(["https://api.example/v1", "api.example", "localhost:8080", "ftp://api.example", "https://a:b@api.example"])(
  "%s is refused as a base URL",
  (url) => expect(() => providersFor({ KLING_BASE_URL: url })).toThrow("KLING_BASE_URL must be an origin"),
);

test("a key that cannot be a header is an auth fault", async () => {
  const kling = providersFor({ KLING_API_KEY: "two\nlines", KLING_BASE_URL: "https://api.example" }).get("kling");
  expect(await faultOf(kling.poll("t", "m"))).toEqual({ class: "auth", message: expect.not.stringContaining("lines") });
});

test("with no base URL, each of fal's calls is addressed to its own host", async () => {
  const fetch = vi.fn(async () => ({ status: 404, headers: {}, body: Buffer.alloc(0) }));
  const fal = createProviders({ env: { FAL_KEY: "k" }, http: { fetch } }).get("fal");
  await faultOf(fal.prepareClip({ model: MODELS.fal, params: {}, ratio: "9:16", duration: 4 }, jpeg, "mark"));
  await faultOf(fal.poll("t", MODELS.fal));
  await fal.findSubmissions([{ reference: "0:prompt", model: MODELS.fal, at: Date.now() }]);
  expect(fetch.mock.calls.map(([url]) => new URL(url).host)).toEqual(["rest.fal.ai", "queue.fal.run", "api.fal.ai"]);
});
