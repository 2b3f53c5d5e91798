import { z } from "zod";
import { toMicros } from "../../base/money.ts";
import { FaultError } from "../../lifecycle/error-classes.ts";
import { type Account, type Adapter, photoForm } from "../account.ts";
import { type ChatEndpoint, prepareChat } from "../chat.ts";
import type { ClipShape, TaskStatus } from "../contract.ts";
import { compareInHistory, matchHistory, type PastTask, referenceOf } from "../history.ts";
import { type MediaModel, mediaInput } from "../media-models.ts";
import { assertPossible, type ModelTable, modelInput, ratioField, rulesOf, secondsBetween } from "../models.ts";
import {
  amount,
  firstLink,
  lenient,
  link,
  listOf,
  parseJson,
  reasonIn,
  soundsLikeModeration,
  taskId,
} from "../replies.ts";

const FIELDS = { imageField: "image", promptField: "prompt" };
const SEEDANCE_2 = { ...FIELDS, durations: secondsBetween(4, 15), ratio: ratioField("ratio", ["9:16", "1:1", "16:9"]) };
const SEEDANCE_1_5 = {
  ...FIELDS,
  durations: secondsBetween(4, 12),
  ratio: ratioField("aspect_ratio", ["9:16", "1:1", "16:9"]),
  choices: { resolution: ["480p", "720p"] },
};

const MODELS: ModelTable = {
  unlisted: FIELDS,
  listed: {
    "bytedance/seedance-2.0/image-to-video": {
      ...SEEDANCE_2,
      choices: { resolution: ["480p", "720p", "1080p", "4k", "720p-SR", "1080p-SR", "1440p-SR"] },
    },
    "bytedance/seedance-2.0-fast/image-to-video": { ...SEEDANCE_2, choices: { resolution: ["480p", "720p"] } },
    "bytedance/seedance-2.5/image-to-video": {
      ...FIELDS,
      durations: secondsBetween(4, 30),
      defaults: { ratio: "adaptive" },
      choices: { resolution: ["480p", "720p"], ratio: ["adaptive"], output_format: ["mp4"] },
    },
    "bytedance/seedance-v1.5-pro/image-to-video": SEEDANCE_1_5,
    "bytedance/seedance-v1.5-pro/image-to-video-fast": SEEDANCE_1_5,
    "kwaivgi/kling-v3.0-std/image-to-video": { ...FIELDS, durations: [5, 10] },
    "google/veo3.1-fast/image-to-video": {
      ...FIELDS,
      durations: [4, 6, 8],
      ratio: ratioField("aspect_ratio", ["9:16", "16:9"]),
      choices: { resolution: ["720p", "1080p"] },
    },
    "alibaba/wan-2.6/image-to-video-flash": {
      ...FIELDS,
      durations: secondsBetween(5, 15),
      choices: { resolution: ["720p", "1080p"], shot_type: ["single", "multi"] },
    },
    "alibaba/wan-2.7/image-to-video": { ...FIELDS, choices: { resolution: ["720P", "1080P"] } },
    "minimax/hailuo-2.3/i2v-standard": { ...FIELDS, durations: [6, 10], minImageSide: 301 },
  },
};

const IMAGE_MODELS: MediaModel[] = [
  { names: /\/edit/, promptField: "prompt", imageField: "images", takesList: true },
  { names: /./, promptField: "prompt", imageField: "image" },
];
const SPEECH_MODELS: MediaModel[] = [{ names: /./, promptField: "text" }];

const CHAT: ChatEndpoint = { path: "/v1/chat/completions", tokenLimit: "max_tokens", refusesInBody: true };

const SUCCEEDED = ["completed", "succeeded", "success"];
/** Atlas promises a refund for these. Its clients also end on the other statuses below, of which it promises nothing. */
const REFUNDED = ["failed", "timeout"];
const FAILED = [...REFUNDED, "error", "canceled", "cancelled"];
const MODERATION_CODE = 1039;
const HISTORY_PAGE_SIZE = 50;

const Uploaded = z.union([
  z.object({ data: z.object({ download_url: link }) }).transform(({ data }) => data.download_url),
  z.object({ data: z.object({ url: link }) }).transform(({ data }) => data.url),
  z.object({ url: link }).transform(({ url }) => url),
]);
const Submitted = z.object({ data: z.object({ id: taskId }) }).transform(({ data }) => data.id);
const Prediction = z.object({
  data: z.object({
    status: z.string(),
    outputs: lenient(firstLink),
    output: lenient(firstLink),
    error: z.unknown().optional(),
    error_code: lenient(z.coerce.number()),
    price: lenient(amount),
    has_nsfw_contents: lenient(z.union([z.boolean(), z.array(z.boolean()).transform((flags) => flags.includes(true))])),
  }),
});
const Quote = z.object({ data: z.object({ price: amount }) });
const Balance = z.object({ available: z.object({ value: z.coerce.number() }) });
const History = z.object({
  data: z.object({
    items: listOf(
      z.object({
        ID: taskId,
        model: z.string(),
        createdAt: z.coerce.number(),
        requestBody: z.string().transform(parseJson).pipe(z.looseObject({})).catch({}),
      }),
    ).nullish(),
  }),
});

export const atlas: Adapter = {
  title: "Atlas Cloud",
  variablePrefix: "ATLASCLOUD",
  address: "https://api.atlascloud.ai",
  rules: { ...rulesOf(MODELS), makes: ["video", "text", "image", "speech"], reportsCost: true },
  headers: (key) => ({ authorization: `Bearer ${key}` }),
  classify: ({ status, json }) => (status === 403 && soundsLikeModeration(reasonIn(json)) ? "moderation" : undefined),

  connect: (account) => ({
    version: 1,
    quote: (shape) => quote(account, shape),

    async prepareClip(request, jpeg, nonce) {
      assertPossible(MODELS, request);
      return submit(account, "Video", request.model, modelInput(MODELS, request, await upload(account, jpeg, nonce)));
    },
    prepareImage: async (request, jpeg, nonce) =>
      submit(account, "Image", request.model, mediaInput(IMAGE_MODELS, request, await upload(account, jpeg, nonce))),
    prepareSpeech: (request) => submit(account, "Audio", request.model, mediaInput(SPEECH_MODELS, request)),
    prepareChat: (request, jpegs) => prepareChat(account, CHAT, request, jpegs),

    poll: (task) => poll(account, task),
    findSubmissions: (sends) => matchHistory(sends, history(account, new Set(sends.map(({ model }) => model)))),
    compareTask: (question) => compareInHistory(question, history(account, new Set())),
    keyWorks: async () => account.keyWorks(await account.call("/public/v1/balance")),

    async balance() {
      const reply = await account.call("/public/v1/balance");
      return account.keyWorks(reply) ? toMicros(account.read(reply, Balance).available.value) : undefined;
    },
  }),
};

async function upload(account: Account, jpeg: Buffer, nonce: string): Promise<string> {
  return account.read(
    await account.call("/api/v1/model/uploadMedia", { body: photoForm("file", jpeg, nonce) }),
    Uploaded,
  );
}

async function submit(
  account: Account,
  what: "Video" | "Image" | "Audio",
  model: string,
  input: Record<string, unknown>,
) {
  return {
    reference: referenceOf(model, input),
    send: await account.prepareSubmit(`/api/v1/model/generate${what}`, { ...input, model }, Submitted),
  };
}

async function quote(account: Account, shape: ClipShape) {
  const input = modelInput(MODELS, { ...shape, prompt: "A product on a table" }, "https://example.com/product.jpg");
  const reply = await account.call("/api/v1/model/calculate", { body: { ...input, model: shape.model } });
  // Atlas also answers 401 for a path it does not have, so a second endpoint has to confirm a bad key.
  const badKey = reply.status === 401 && (await account.call("/public/v1/balance")).status === 401;
  if (badKey || !(reply.ok || account.lacks(reply))) throw new FaultError(account.faultOf(reply));
  // A price of zero would switch the budget off.
  return (reply.ok && toMicros(Quote.safeParse(reply.json).data?.data.price ?? 0)) || undefined;
}

async function poll(account: Account, task: string): Promise<TaskStatus> {
  const reply = await account.call(`/api/v1/model/prediction/${encodeURIComponent(task)}`);

  // A task's failure comes as HTTP 200, 400 or 5xx, so the body is read before the status.
  const shown = Prediction.safeParse(reply.json).data?.data;
  const aboutTask = reply.ok || reply.status === 400 || reply.status >= 500;
  if (shown && aboutTask && FAILED.includes(shown.status.toLowerCase())) {
    const reason = reasonIn(shown.error) || reasonIn(reply.json) || shown.status;
    const moderated = shown.error_code === MODERATION_CODE || soundsLikeModeration(reason);
    const errorClass = moderated ? "moderation" : reply.status === 400 ? "invalid_request" : "provider_failed";
    const fault = account.fault(errorClass, reason);
    const refunded = REFUNDED.includes(shown.status.toLowerCase());
    return { ...account.observed(reply, shown.status), phase: "failed", fault, refunded };
  }

  const { data } = account.readTask(reply, Prediction);
  const seen = account.observed(reply, data.status);
  if (!SUCCEEDED.includes(data.status.toLowerCase())) return { ...seen, phase: "running" };

  const charged = { ...seen, ...(data.price !== undefined && { cost: toMicros(data.price) }) };
  const output = data.outputs ?? data.output;
  if (output) return { ...charged, phase: "succeeded", link: output };
  if (!data.has_nsfw_contents) return { ...charged, ...account.outputGone() };
  const fault = account.fault("moderation", "The output was withheld as unsafe");
  return { ...charged, phase: "failed", fault, refunded: false };
}

async function* history(account: Account, models: Set<string>): AsyncGenerator<PastTask[]> {
  const filter = models.size === 1 ? `&model=${encodeURIComponent([...models].join())}` : "";
  for (let page = 1; ; page++) {
    const reply = await account.call(`/api/v1/model/history?no=${page}&size=${HISTORY_PAGE_SIZE}${filter}`);
    if (account.lacks(reply)) return;
    const { items } = account.read(reply, History).data;
    if (!items?.length) return;
    yield items.map((item) => ({
      task: item.ID,
      model: item.model,
      at: item.createdAt * 1000,
      input: item.requestBody,
    }));
  }
}
