import { z } from "zod";
import type { Cue } from "../../lifecycle/job.ts";
import type { Account, Adapter } from "../account.ts";
import type { LostSend, TaskStatus } from "../contract.ts";
import { compareInHistory, earliest, matchHistory, type PastTask, referenceOf } from "../history.ts";
import { type MediaModel, mediaInput } from "../media-models.ts";
import { assertPossible, type ModelTable, modelInput, ratioField, rulesOf, secondsBetween } from "../models.ts";
import { type ApiReply, isoTime, lenient, link, listOf, reasonIn, soundsLikeModeration, taskId } from "../replies.ts";

const STORAGE_HOST = "https://rest.fal.ai";
const PLATFORM_HOST = "https://api.fal.ai";

// In sync mode the output comes inline, once, and is not kept.
const QUEUED = { sync_mode: [false] };
const FIELDS = { imageField: "image_url", promptField: "prompt", durationSuffix: "", choices: QUEUED };

const MODELS: ModelTable = {
  names: { pattern: /^\w[\w.-]*(\/\w[\w.-]*)+$/, example: "fal-ai/veo3.1/fast/image-to-video" },
  unlisted: FIELDS,
  listed: {
    "fal-ai/bytedance/seedance/v1.5/pro/image-to-video": {
      ...FIELDS,
      durations: secondsBetween(4, 12),
      ratio: ratioField("aspect_ratio", ["9:16", "1:1", "16:9"]),
      choices: { ...QUEUED, resolution: ["480p", "720p", "1080p"] },
    },
    "fal-ai/veo3.1/fast/image-to-video": {
      ...FIELDS,
      durations: [4, 6, 8],
      durationSuffix: "s",
      ratio: ratioField("aspect_ratio", ["9:16", "16:9"]),
      choices: { ...QUEUED, resolution: ["720p", "1080p"] },
    },
    "fal-ai/kling-video/v3/standard/image-to-video": {
      ...FIELDS,
      imageField: "start_image_url",
      durations: secondsBetween(3, 15),
    },
  },
};

const IMAGE_MODELS: MediaModel[] = [
  { names: /\/product-shot$/, promptField: "scene_description", imageField: "image_url" },
  {
    names: /(nano-banana|seedream|gpt-image).*\/edit$/,
    promptField: "prompt",
    imageField: "image_urls",
    takesList: true,
  },
  { names: /./, promptField: "prompt", imageField: "image_url" },
];
const SPEECH_MODELS: MediaModel[] = [
  { names: /\/elevenlabs\/tts\//, promptField: "text", defaults: { timestamps: true } },
  { names: /\/minimax\/speech-2\./, promptField: "prompt", defaults: { output_format: "url" } },
  { names: /\/kokoro\//, promptField: "prompt" },
  { names: /./, promptField: "text" },
];

const Upload = z.object({ upload_url: z.string(), file_url: link });
const Submitted = z.object({ request_id: taskId }).transform(({ request_id }) => request_id);
const Status = z.object({ status: z.string(), error: z.unknown().optional(), error_type: lenient(z.string()) });
const file = z.object({ url: link });
const seconds = z.number().nonnegative();
/** fal does not say what form these have. They have been seen as words, and as runs of characters. */
const timing = z.union([
  z.object({ text: z.string(), start: seconds, end: seconds }).transform((word) => [word]),
  z
    .object({ word: z.string(), start: seconds, end: seconds })
    .transform(({ word, ...times }) => [{ text: word, ...times }]),
  z
    .object({
      characters: z.array(z.string()),
      character_start_times_seconds: z.array(seconds),
      character_end_times_seconds: z.array(seconds),
    })
    .transform(({ characters, character_start_times_seconds: starts, character_end_times_seconds: ends }) =>
      characters.map((text, at): Cue => ({ text, start: starts[at] ?? 0, end: ends[at] ?? 0 })),
    ),
]);
const Result = z.object({
  video: lenient(file),
  audio: lenient(file),
  image: lenient(file),
  images: lenient(listOf(file)),
  timestamps: lenient(z.array(timing).transform((runs) => runs.flat())),
});
const Failure = z.object({
  error_type: lenient(z.string()),
  /** A list where the model itself raised the error. */
  detail: lenient(listOf(z.object({ type: z.string() }))),
});
const History = z.object({
  items: listOf(z.object({ request_id: taskId, sent_at: isoTime, json_input: z.looseObject({}).catch({}) })),
  next_cursor: lenient(z.string()),
});

export const fal: Adapter = {
  title: "fal",
  variablePrefix: "FAL",
  customaryKeyVariable: "FAL_KEY",
  address: "https://queue.fal.run",
  rules: { ...rulesOf(MODELS), makes: ["video", "image", "speech"] },
  headers: (key) => ({ authorization: `Key ${key}` }),
  classify: (reply) => (isLocked(reply) ? "balance" : undefined),

  connect: (account) => ({
    version: 1,

    async prepareClip(request, jpeg, nonce) {
      assertPossible(MODELS, request);
      return submit(account, request.model, modelInput(MODELS, request, await upload(account, jpeg, nonce)));
    },
    prepareImage: async (request, jpeg, nonce) =>
      submit(account, request.model, mediaInput(IMAGE_MODELS, request, await upload(account, jpeg, nonce))),
    prepareSpeech: (request) => submit(account, request.model, mediaInput(SPEECH_MODELS, request)),

    poll: (task, model) => poll(account, task, model),

    async findSubmissions(sends) {
      const found: [string, string][] = [];
      for (const model of new Set(sends.map((send) => send.model))) {
        const ofModel = sends.filter((send) => send.model === model);
        found.push(...(await matchHistory(ofModel, history(account, model, ofModel))));
      }
      return new Map(found);
    },

    compareTask: (question) => compareInHistory(question, history(account, question.model, [{ at: question.since }])),

    async keyWorks() {
      const reply = await startUpload(account, "probe");
      return isLocked(reply) || account.keyWorks(reply);
    },
  }),
};

/** fal reports an empty balance as a 403. */
function isLocked({ status, json }: ApiReply): boolean {
  return status === 403 && reasonIn(json).startsWith("User is locked");
}

function startUpload(account: Account, name: string): Promise<ApiReply> {
  const body = { content_type: "image/jpeg", file_name: `${name}.jpg` };
  return account.call("/storage/upload/initiate?storage_type=fal-cdn-v3", { host: STORAGE_HOST, body });
}

async function upload(account: Account, jpeg: Buffer, nonce: string): Promise<string> {
  const { upload_url, file_url } = account.read(await startUpload(account, nonce), Upload);
  await account.upload(upload_url, { method: "PUT", headers: { "content-type": "image/jpeg" }, body: jpeg });
  return file_url;
}

async function submit(account: Account, model: string, input: Record<string, unknown>) {
  return { reference: referenceOf(model, input), send: await account.prepareSubmit(`/${model}`, input, Submitted) };
}

async function poll(account: Account, task: string, model: string): Promise<TaskStatus> {
  // Requests live under the app, without the rest of the endpoint's path.
  const app = model.split("/", /^(workflows|comfy)\//.test(model) ? 3 : 2).join("/");
  const path = `/${app}/requests/${encodeURIComponent(task)}`;
  const progress = await account.call(`${path}/status?logs=0`);
  const state = account.readTask(progress, Status);
  const { status } = state;
  if (status !== "COMPLETED") return { ...account.observed(progress, status), phase: "running" };

  // A failed request is COMPLETED too. The result has the model's own answer, with its HTTP status.
  const result = await account.call(path);
  const seen = account.observed(result, status);
  const failure = failureIn(account, result, state);
  if (failure) return { ...seen, phase: "failed", ...failure };

  const isGone = result.status === 404 || result.status === 410;
  const { video, audio, image, images, timestamps } = isGone ? {} : account.readTask(result, Result);
  const output = video ?? audio ?? image ?? images?.[0];
  if (!output) return { ...seen, ...account.outputGone() };
  return { ...seen, phase: "succeeded", link: output.url, timings: timestamps };
}

/** How a completed request failed. Undefined where it did not, or where the error may be only this call's. */
function failureIn(account: Account, result: ApiReply, { error, error_type }: z.infer<typeof Status>) {
  const failure = Failure.safeParse(result.json).data;
  const type = failure?.detail?.[0]?.type ?? failure?.error_type ?? result.headers["x-fal-error-type"];
  // An internal error can also be a passing fault of this very call, and a task wrongly called failed is bought again.
  const isTyped = type !== undefined && type !== "internal_error";
  const broke = result.status >= 499 && (Boolean(error) || isTyped);
  const rejected = result.status === 422 || (result.status === 400 && Boolean(error ?? type));
  if (!broke && !rejected) return undefined;

  const [inResult, inStatus] = [reasonIn(result.json), reasonIn(error)];
  const reason = inResult || inStatus || (type ?? "");
  const moderated = soundsLikeModeration(`${type} ${reason}`);
  const fault = account.fault(moderated ? "moderation" : rejected ? "invalid_request" : "provider_failed", reason);
  // fal never charges a server error, and may charge a rejected input. A gateway's 5xx could hide the latter.
  const statusAgrees = (type !== undefined && type === error_type) || (inStatus !== "" && inStatus === inResult);
  return { fault, refunded: result.status >= 500 && (isTyped || statusAgrees) };
}

async function* history(account: Account, model: string, sends: Pick<LostSend, "at">[]): AsyncGenerator<PastTask[]> {
  const since = earliest(sends);
  const start = new Date(since).toISOString();
  const query = new URLSearchParams({ endpoint_id: model, start, expand: "payloads", limit: "100" });
  for (;;) {
    const reply = await account.call(`/v1/models/requests/by-endpoint?${query}`, { host: PLATFORM_HOST });
    if (account.lacks(reply)) return;
    const { items, next_cursor } = account.read(reply, History);
    // The order may be that of finishing, so one slow old request must not end the search.
    yield items
      .filter((item) => item.sent_at >= since)
      .map((item) => ({ task: item.request_id, model, at: item.sent_at, input: item.json_input }));
    if (!next_cursor) return;
    query.set("cursor", next_cursor);
  }
}
