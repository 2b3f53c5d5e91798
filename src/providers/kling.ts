import { z } from "zod";
import { sha256 } from "../base/hash.ts";
import type { ErrorClass } from "../lifecycle/error-classes.ts";
import type { Account, Adapter } from "./account.ts";
import type { LostSend, TaskStatus } from "./contract.ts";
import { assertPossible, type ModelTable, modelInput, rulesOf, secondsBetween } from "./models.ts";
import { amount, lenient, listOf, soundsLikeModeration, taskId } from "./replies.ts";

const FIELDS = { imageField: "image", promptField: "prompt" };

const MODELS: ModelTable = {
  names: { pattern: /^\w[\w.-]*$/, example: "kling-3.0" },
  unlisted: FIELDS,
  listed: {
    "kling-3.0": {
      ...FIELDS,
      durations: secondsBetween(3, 15),
      // Left to itself the model cuts between several shots.
      defaults: { multi_shot: false },
      choices: { resolution: ["720p", "1080p", "4k"], audio: ["off", "native"] },
    },
    "kling-3.0-turbo": { ...FIELDS, durations: secondsBetween(3, 15), choices: { resolution: ["720p", "1080p"] } },
  },
};

/** Codes that contradict their HTTP status: an empty pack is a 429, and one closed model a 403. */
const CLASS_OF_CODE: Record<number, ErrorClass> = { 1102: "balance", 1103: "invalid_request", 1301: "moderation" };
/** Keeps a lookup's URL short. */
const IDS_PER_LOOKUP = 20;

const Coded = z.object({ code: z.coerce.number() });
// Ids exceed the safe integers, so one that comes as a number has already lost digits and is not taken.
const Submitted = z.object({ data: z.object({ id: taskId }) }).transform(({ data }) => data.id);
const Tasks = z.object({
  data: z.array(
    z.object({
      id: taskId,
      external_id: lenient(z.string()),
      status: z.string(),
      message: lenient(z.string()),
      outputs: lenient(listOf(z.object({ type: z.literal("video"), url: z.string().min(1) }))),
      billing: lenient(listOf(z.object({ charge_type: z.enum(["unit", "cash"]), amount }))),
    }),
  ),
});

export const kling: Adapter = {
  title: "Kling",
  variablePrefix: "KLING",
  address: "https://api-singapore.klingai.com",
  rules: rulesOf(MODELS),
  headers: (key) => ({ authorization: `Bearer ${key}` }),
  classify: ({ json }) => CLASS_OF_CODE[Coded.safeParse(json).data?.code ?? 0],

  connect: (account) => ({
    version: 1,

    async prepareClip(request, jpeg, nonce) {
      assertPossible(MODELS, request);
      const photo = jpeg.toString("base64");
      const { prompt, image: _, ...settings } = modelInput(MODELS, request, photo);
      const reference = sha256(nonce).slice(0, 32);
      const body = {
        contents: [
          { type: "prompt", text: prompt },
          { type: "first_frame", url: photo },
        ],
        settings,
        options: { external_task_id: reference, watermark_info: { enabled: false } },
      };
      return { reference, send: await account.prepareSubmit(`/image-to-video/${request.model}`, body, Submitted) };
    },

    poll: (task) => poll(account, task),
    findSubmissions: (sends) => findSubmissions(account, sends),
    keyWorks: async () => account.keyWorks(await account.call("/tasks?external_task_ids=probe")),

    async compareTask({ task, references }) {
      const { external_id } = (await readTask(account, task)).task;
      if (!external_id) return undefined;
      return references.includes(external_id) ? "same" : "different";
    },
  }),
};

async function readTask(account: Account, id: string) {
  const reply = await account.call(`/tasks?task_ids=${encodeURIComponent(id)}`);
  const task = account.readTask(reply, Tasks).data.find((listed) => listed.id === id);
  if (!task) throw account.error("task_missing", `No task ${id}`);
  return { reply, task };
}

async function poll(account: Account, id: string): Promise<TaskStatus> {
  const { reply, task } = await readTask(account, id);
  // What a unit costs depends on the pack, and cash comes with no currency, so neither is given as a cost in USD.
  const usage: Record<string, number> = {};
  for (const { charge_type, amount } of task.billing ?? [])
    usage[charge_type] = (usage[charge_type] ?? 0) + Number(amount);
  const seen = { ...account.observed(reply, task.status), ...(task.billing?.length ? { usage } : {}) };

  if (task.status === "failed") {
    const reason = task.message ?? "";
    const fault = account.fault(soundsLikeModeration(reason) ? "moderation" : "provider_failed", reason);
    return { ...seen, phase: "failed", fault, refunded: false };
  }
  if (task.status !== "succeeded") return { ...seen, phase: "running" };
  const link = task.outputs?.[0]?.url;
  if (link) return { ...seen, phase: "succeeded", link };
  const fault = account.fault("output_gone", "The task succeeded but has no output");
  return { ...seen, phase: "failed", fault, refunded: false };
}

async function findSubmissions(account: Account, sends: LostSend[]): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  for (let start = 0; start < sends.length; start += IDS_PER_LOOKUP) {
    const references = sends.slice(start, start + IDS_PER_LOOKUP).map(({ reference }) => reference);
    const reply = await account.call(`/tasks?external_task_ids=${references.map(encodeURIComponent).join(",")}`);
    if (account.lacks(reply)) continue;
    const { data } = account.read(reply, Tasks);
    for (const reference of references) {
      const [task, another] = data.filter(({ external_id }) => external_id === reference);
      if (task && !another) found.set(reference, task.id);
    }
  }
  return found;
}
