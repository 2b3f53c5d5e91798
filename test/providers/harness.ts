import { randomBytes } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { sha256 } from "../../src/base/hash.ts";
import { createHttpClient } from "../../src/net/http-client.ts";
import { createProviders } from "../../src/providers/registry.ts";
import { allSimulators } from "../simulators/index.ts";
import { MODELS, photoOf } from "../support/inputs.ts";

export { MODELS };

export const jpeg = await photoOf();

export const signal = new AbortController().signal;

export async function scratchFile() {
  const folder = await mkdtemp(join(tmpdir(), "reelqueue-providers-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  return join(folder, "clip.mp4");
}

export function providersFor(env, { storage = undefined, submitTimeoutMs = 5000 } = {}) {
  const http = createHttpClient({ allowHosts: env.REELQUEUE_ALLOW_HOSTS?.split(",") ?? [] });
  onTestFinished(() => http.close());
  return createProviders({ env, http, storage, submitTimeoutMs });
}

/** An adapter and its simulator, both closed with the test. */
export async function setUp(name, { env = {}, submitTimeoutMs = 5000, ...options } = {}) {
  const sim = await allSimulators[name](options);
  onTestFinished(() => sim.close());
  const provider = providersFor({ ...sim.env, ...env }, { submitTimeoutMs }).get(name);
  const request = {
    model: MODELS[name],
    params: {},
    prompt: "Slow orbit",
    ratio: "9:16",
    duration: 4,
    image: sha256(jpeg),
  };
  const prepare = (changes = {}) =>
    provider.prepareClip({ ...request, ...changes }, jpeg, randomBytes(12).toString("hex"));

  async function submit(changes = {}) {
    const { reference, send } = await prepare(changes);
    const lost = { reference, model: { ...request, ...changes }.model, at: Date.now() };
    const onSent = vi.fn();
    return { ...(await send(onSent)), lost, onSent };
  }

  return { sim, provider, request, prepare, submit, poll: (task) => provider.poll(task, request.model) };
}

/** The fault that a call rejects with. */
export function faultOf(call) {
  return call.then(
    (value) => Promise.reject(new Error(`Expected a fault, got ${JSON.stringify(value)}`)),
    (error) => error.fault ?? Promise.reject(error),
  );
}
