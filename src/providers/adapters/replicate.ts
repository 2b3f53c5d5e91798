import { z } from "zod";
import { type Account, type Adapter, photoForm } from "../account.ts";
import type { TaskQuestion, TaskStatus } from "../contract.ts";
import { compareRequest, earliest, matchHistory, type PastTask, referenceOf } from "../history.ts";
import { assertPossible, type ModelTable, modelInput, ratioField, rulesOf, secondsBetween } from "../models.ts";
import { firstLink, isoTime, lenient, link, listOf, reasonIn, taskId } from "../replies.ts";

const FIELDS = { imageField: "image", promptField: "prompt" };

const MODELS: ModelTable = {
  names: { pattern: /^\w[\w.-]*\/\w[\w.-]*(:\w+)?$/, example: "owner/name or owner/name:version" },
  unlisted: FIELDS,
  listed: {
    "bytedance/seedance-2.0-fast": {
      ...FIELDS,
      durations: secondsBetween(4, 15),
      ratio: ratioField("aspect_ratio", ["9:16", "1:1", "16:9"]),
    },
  },
};

const FAILED = ["failed", "canceled", "aborted"];

const Uploaded = z.object({ urls: z.object({ get: link }) });
const Submitted = z.object({ id: taskId }).transform(({ id }) => id);
const Prediction = z.object({
  status: z.string(),
  model: lenient(z.string().regex(/^\w[\w.-]*\/\w[\w.-]*$/)),
  deployment: z.unknown().optional(),
  output: lenient(firstLink),
  error: z.unknown().optional(),
  metrics: lenient(z.object({ predict_time: z.number() })),
});
const ModelPage = z.object({ visibility: lenient(z.string()), is_official: lenient(z.boolean()) });
const Request = z.object({ model: z.string(), input: z.looseObject({}) });
const History = z.object({
  results: listOf(z.object({ id: taskId, model: z.string(), created_at: isoTime, input: z.looseObject({}).catch({}) })),
  next: lenient(z.string()),
});

export const replicate: Adapter = {
  title: "Replicate",
  variablePrefix: "REPLICATE",
  customaryKeyVariable: "REPLICATE_API_TOKEN",
  address: "https://api.replicate.com",
  rules: { ...rulesOf(MODELS), submitsPerSecond: 10 },
  headers: (key) => ({ authorization: `Bearer ${key}` }),

  connect: (account) => ({
    version: 1,

    async prepareClip(request, jpeg, nonce) {
      assertPossible(MODELS, request);
      const upload = await account.call("/v1/files", { body: photoForm("content", jpeg, nonce) });
      const input = modelInput(MODELS, request, account.read(upload, Uploaded).urls.get);
      const [name = "", version] = request.model.split(":");
      const path = version ? "/v1/predictions" : `/v1/models/${name}/predictions`;
      return {
        reference: referenceOf(name, input),
        send: await account.prepareSubmit(path, { version, input }, Submitted),
      };
    },

    poll: (task) => poll(account, task),
    findSubmissions: (sends) => matchHistory(sends, history(account, earliest(sends))),
    compareTask: (question) => compareTask(account, question),
    keyWorks: async () => account.keyWorks(await account.call("/v1/account")),
  }),
};

async function poll(account: Account, task: string): Promise<TaskStatus> {
  const reply = await account.call(`/v1/predictions/${encodeURIComponent(task)}`);
  const prediction = account.readTask(reply, Prediction);
  const { status, output, error, metrics } = prediction;
  const seen = { ...account.observed(reply, status), ...(metrics && { usage: metrics }) };

  if (FAILED.includes(status)) {
    const fault = account.modelFault(reasonIn(error) || status);
    return { ...seen, phase: "failed", fault, refunded: await wasFree(account, prediction) };
  }
  if (status !== "succeeded") return { ...seen, phase: "running" };
  if (output) return { ...seen, phase: "succeeded", link: output };
  return { ...seen, ...account.outputGone("The prediction has no output; outputs are deleted after an hour") };
}

/**
 * Replicate does not charge a public model's run that failed, or was aborted before it began. It does charge cancelled
 * runs, private models, deployments, and failed runs of models that call other models. Its API does not say which
 * models call others, so a failure counts as free only for an official model, which is priced by its output.
 */
async function wasFree(account: Account, { status, model, deployment }: z.infer<typeof Prediction>): Promise<boolean> {
  if (status === "canceled" || deployment || !model) return false;
  const reply = await account.call(`/v1/models/${model}`);
  if (account.lacks(reply)) return false;
  const { visibility, is_official } = account.readTask(reply, ModelPage);
  return visibility === "public" && (status === "aborted" || is_official === true);
}

async function compareTask(account: Account, question: TaskQuestion) {
  const reply = await account.call(`/v1/predictions/${encodeURIComponent(question.task)}`);
  // A prediction loses its input after an hour.
  const shown = account.readTask(reply, lenient(Request));
  return shown && compareRequest(shown, question);
}

async function* history(account: Account, since: number): AsyncGenerator<PastTask[]> {
  let query: string | undefined = `?${new URLSearchParams({ created_after: new Date(since).toISOString() })}`;
  while (query) {
    const reply = await account.call(`/v1/predictions${query}`);
    if (account.lacks(reply)) return;
    const page: z.infer<typeof History> = account.read(reply, History);
    yield page.results.map(({ id, model, created_at, input }) => ({ task: id, model, at: created_at, input }));
    // Only the cursor is taken from the reply's URL: the key goes to the configured address alone.
    query = URL.parse(page.next ?? "")?.search;
  }
}
