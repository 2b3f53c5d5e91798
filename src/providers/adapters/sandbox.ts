import { messageOf } from "../../base/errors.ts";
import { sha256 } from "../../base/hash.ts";
import { blobKey, hasBlob, keepBlob } from "../../evidence/blobs.ts";
import { FaultError } from "../../lifecycle/error-classes.ts";
import { RATIOS } from "../../plan/wanted.ts";
import type { Storage } from "../../storage/storage.ts";
import type { ChatRequest, PreparedSubmit, Provider, ProviderRules, SubmitOutcome } from "../contract.ts";
import { redact } from "../redact.ts";

const TASK = /^sandbox-([0-9a-f]{64})-(?:photo|(\d+)x(\d+)-(\d+(?:\.\d+)?))-.+$/;

export const REHEARSAL = "REHEARSAL";
const LONGEST_COPY = 60;

export const sandboxRules: ProviderRules = {
  free: true,
  makes: ["video", "text", "image", "speech"],
  problems: () => [],
  limits: () => ({ minImageSide: 1, maxPromptLength: 10_000 }),
};

function prepared(outcome: SubmitOutcome): PreparedSubmit {
  return {
    ...(outcome.outcome === "accepted" ? { reference: outcome.task } : { carriesResult: true }),
    async send(onSent) {
      onSent();
      return outcome;
    },
  };
}

/** Takes its words from the request, so that the text has a likely length and adds no number. */
function rehearsedText({ prompt, order }: ChatRequest): string {
  if (!order) return "PASS This is a rehearsal, so nothing was compared.";
  const { from, items = 1, max = from ? Number.POSITIVE_INFINITY : LONGEST_COPY } = order;
  const subject = prompt.slice(prompt.indexOf(":") + 1).trim() || prompt;
  const pieces = from ? prompt.split("\n") : items > 1 ? subject.split(/[.,;]\s+/) : [subject];
  const lines = (from ? pieces : Array.from({ length: items }, (_, at) => pieces[at % pieces.length] ?? "")).map(
    (piece) => {
      let line = max > 3 * REHEARSAL.length ? REHEARSAL : "TEST".slice(0, max);
      for (const word of piece.trim().split(/\s+/)) {
        if (line.length + 1 + word.length > max) break;
        line += ` ${word}`;
      }
      return line;
    },
  );
  return lines.join("\n");
}

/** A free provider for rehearsals. A task's id holds its whole request, so any worker can serve any task. */
export function createSandbox(storage: Storage): Provider {
  // Loaded late, so that checking a plan does not pay for the renderer's start-up.
  const media = () => import("../../media/render/rehearsal.ts");
  return {
    version: 1,
    address: "sandbox",
    quote: async () => 0,
    keyWorks: async () => true,

    async prepareClip({ image, ratio, duration }, jpeg, nonce) {
      // A photo that a model made is in its job's folder, where the task's id could not find it.
      const photo = (await hasBlob(storage, image)) ? image : sha256(jpeg);
      if (photo !== image) await keepBlob(storage, photo, jpeg);
      return prepared({
        outcome: "accepted",
        task: `sandbox-${photo}-${ratio.replace(":", "x")}-${duration}-${nonce}`,
      });
    },
    prepareImage: async ({ image }, _jpeg, nonce) =>
      prepared({ outcome: "accepted", task: `sandbox-${image}-photo-${nonce}` }),
    prepareChat: async (request) => prepared({ outcome: "answered", result: { text: rehearsedText(request) } }),
    prepareSpeech: async ({ prompt }) =>
      prepared({ outcome: "answered", result: await (await media()).rehearsedVoice(prompt) }),

    async poll(task) {
      requestIn(task);
      return { phase: "succeeded", status: "completed", link: task, cost: 0 };
    },

    findSubmissions: async (sends) => new Map(sends.map(({ reference }) => [reference, reference])),

    async download(task, file, signal) {
      const { image, shape } = requestIn(task);
      const photo = await storage.read(blobKey(image)).catch((error) => fail("storage", messageOf(error)));
      if (!photo) return fail("download", `The photo ${image} is not in storage.`);
      const { rehearseClip, rehearsePhoto } = await media();
      const made = shape ? rehearseClip(photo, shape, REHEARSAL, file, signal) : rehearsePhoto(photo, REHEARSAL, file);
      await made.catch((error) => fail("download", messageOf(error)));
    },
  };
}

function requestIn(task: string) {
  const [, image, width, height, duration] = TASK.exec(task) ?? [];
  const ratio = RATIOS.find((known) => known === `${width}:${height}`);
  if (!image || (width && !ratio)) return fail("task_missing", `No task ${task}.`);
  return { image, shape: ratio && { ratio, duration: Number(duration) } };
}

function fail(errorClass: "storage" | "download" | "task_missing", reason: string): never {
  throw new FaultError({ class: errorClass, message: redact(`Sandbox: ${reason}`) });
}
