import { messageOf } from "../base/errors.ts";
import { blobKey } from "../evidence/blobs.ts";
import { FaultError } from "../lifecycle/error-classes.ts";
import { RATIOS } from "../plan/wanted.ts";
import type { Storage } from "../storage/storage.ts";
import type { Provider, ProviderRules } from "./contract.ts";
import { redact } from "./redact.ts";

const TASK = /^sandbox-([0-9a-f]{64})-(\d+)x(\d+)-(\d+(?:\.\d+)?)-.+$/;

export const sandboxRules: ProviderRules = {
  free: true,
  problems: () => [],
  limits: () => ({ minImageSide: 1, maxPromptLength: 10_000 }),
};

/** A free provider for rehearsals. A task's id says all there is to know about it, so any worker can serve any task. */
export function createSandbox(storage: Storage): Provider {
  return {
    version: 1,
    address: "sandbox",
    quote: async () => 0,
    keyWorks: async () => true,

    async prepare({ image, ratio, duration }, _jpeg, nonce) {
      const task = `sandbox-${image}-${ratio.replace(":", "x")}-${duration}-${nonce}`;
      return {
        reference: task,
        async send(onSent) {
          onSent();
          return { outcome: "accepted", task };
        },
      };
    },

    async poll(task) {
      shotOf(task);
      return { phase: "succeeded", status: "completed", link: task, cost: 0 };
    },

    findSubmissions: async (sends) => new Map(sends.map(({ reference }) => [reference, reference])),

    async download(task, file, signal) {
      const { image, ...shape } = shotOf(task);
      const photo = await storage.read(blobKey(image)).catch((error) => fail("storage", messageOf(error)));
      if (!photo) return fail("download", `The photo ${image} is not in storage.`);
      // Loaded here so that checking a plan does not pay for the renderer's start-up.
      const { renderRehearsal } = await import("../media/render/render.ts");
      await renderRehearsal(photo, shape, file, signal).catch((error) => fail("download", messageOf(error)));
    },
  };
}

function shotOf(task: string) {
  const [, image, width, height, duration] = TASK.exec(task) ?? [];
  const ratio = RATIOS.find((known) => known === `${width}:${height}`);
  return image && ratio ? { image, ratio, duration: Number(duration) } : fail("task_missing", `No task ${task}.`);
}

function fail(errorClass: "storage" | "download" | "task_missing", reason: string): never {
  throw new FaultError({ class: errorClass, message: redact(`Sandbox: ${reason}`) });
}
