import { z } from "zod";
import type { ErrorClass } from "../../lifecycle/error-classes.ts";
import { type Account, type Adapter, photoForm } from "../account.ts";
import type { TaskStatus } from "../contract.ts";
import { assertPossible, type ModelTable, modelInput, rulesOf, secondsBetween } from "../models.ts";
import { type ApiReply, firstLink, lenient, reasonIn, taskId } from "../replies.ts";

const MICROS_PER_CREDIT = 10_000;
/** Runway updates a task no more often than this. */
const MIN_POLL_MS = 5000;

const WIDE_AND_TALL = { "9:16": "720:1280", "16:9": "1280:720" };
const FIELDS = {
  imageField: "promptImage",
  promptField: "promptText",
  maxPromptLength: 1000,
  ratio: { field: "ratio", values: { ...WIDE_AND_TALL, "1:1": "960:960" } },
};
const VEO = {
  ...FIELDS,
  durations: [4, 6, 8],
  ratio: { field: "ratio", values: WIDE_AND_TALL },
  choices: { ratio: ["720:1280", "1280:720", "1080:1920", "1920:1080"] },
};

const MODELS: ModelTable = {
  unlisted: FIELDS,
  listed: {
    "gen4.5": { ...FIELDS, durations: secondsBetween(2, 10) },
    gen4_turbo: FIELDS,
    "veo3.1": VEO,
    "veo3.1_fast": VEO,
  },
};

const Upload = z.object({ uploadUrl: z.string(), fields: z.record(z.string(), z.string()), runwayUri: z.string() });
const Submitted = z.object({ id: taskId }).transform(({ id }) => id);
const Task = z.object({
  status: z.string(),
  output: lenient(firstLink),
  failure: lenient(z.string()),
  failureCode: lenient(z.string()),
  cost: lenient(z.object({ credits: z.number().nonnegative() })),
});
const OwnError = z.object({ error: z.string().min(1) });
const Organization = z.object({ creditBalance: z.number() });

/** Runway has no list of tasks and no client reference, so a lost submit cannot be looked up. */
export const runway: Adapter = {
  title: "Runway",
  variablePrefix: "RUNWAY",
  customaryKeyVariable: "RUNWAYML_API_SECRET",
  address: "https://api.dev.runwayml.com",
  rules: { ...rulesOf(MODELS), reportsCost: true, minPollMs: MIN_POLL_MS },
  headers: (key) => ({ authorization: `Bearer ${key}`, "x-runway-version": "2024-11-06" }),
  classify: ({ status, json }) =>
    status === 400 && /(enough|insufficient) credit/i.test(reasonIn(json)) ? "balance" : undefined,
  judge: (reply, account) => (isSheddingLoad(reply, account) ? "refused" : undefined),

  connect: (account) => ({
    version: 1,

    async prepareClip(request, jpeg, nonce) {
      assertPossible(MODELS, request);
      const started = await account.call("/v1/uploads", { body: { filename: `${nonce}.jpg`, type: "ephemeral" } });
      const { uploadUrl, fields, runwayUri } = account.read(started, Upload);
      await account.upload(uploadUrl, { method: "POST", body: photoForm("file", jpeg, nonce, fields) });
      const body = { ...modelInput(MODELS, request, runwayUri), model: request.model };
      return { send: await account.prepareSubmit("/v1/image_to_video", body, Submitted) };
    },

    poll: (task) => poll(account, task),
    keyWorks: async () => account.keyWorks(await account.call("/v1/organization")),

    async balance() {
      const reply = await account.call("/v1/organization");
      return account.keyWorks(reply) ? account.read(reply, Organization).creditBalance * MICROS_PER_CREDIT : undefined;
    },
  }),
};

/**
 * Runway sheds load with 502 and 503, and calls those safe to retry. A gateway sends the same statuses when it loses a
 * reply, so they count only from Runway's own address and in the form of Runway's own errors.
 */
function isSheddingLoad({ status, json }: ApiReply, account: Account): boolean {
  return (status === 502 || status === 503) && account.isDirect && OwnError.safeParse(json).success;
}

function classOfFailure(code = ""): ErrorClass {
  // Such as SAFETY.INPUT.IMAGE and INPUT_PREPROCESSING.SAFETY.TEXT.
  if (code.split(".").includes("SAFETY")) return "moderation";
  return code === "ASSET.INVALID" ? "invalid_request" : "provider_failed";
}

async function poll(account: Account, task: string): Promise<TaskStatus> {
  const reply = await account.call(`/v1/tasks/${encodeURIComponent(task)}`);
  const { status, output, failure, failureCode, cost } = account.readTask(reply, Task);
  const seen = {
    ...account.observed(reply, status),
    ...(cost && { cost: Math.round(cost.credits * MICROS_PER_CREDIT), usage: cost }),
  };

  if (status === "FAILED" || status === "CANCELLED") {
    const reason = [failure ?? status, failureCode && `(${failureCode})`].filter(Boolean).join(" ");
    const fault = account.fault(classOfFailure(failureCode), reason);
    return { ...seen, phase: "failed", fault, refunded: cost?.credits === 0 };
  }
  if (status !== "SUCCEEDED") return { ...seen, phase: "running" };
  return output ? { ...seen, phase: "succeeded", link: output } : { ...seen, ...account.outputGone() };
}
