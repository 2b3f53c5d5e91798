import { z } from "zod";
import { sha256 } from "../../base/hash.ts";
import { toMicros } from "../../base/money.ts";
import type { ErrorClass } from "../../lifecycle/error-classes.ts";
import type { Account, Adapter } from "../account.ts";
import type { LostSend, TaskStatus } from "../contract.ts";
import { assertPossible, type ModelTable, modelInput, rulesOf, secondsBetween } from "../models.ts";
import { amount, lenient, link, listOf, taskId } from "../replies.ts";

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

/** The codes that do not mean what their HTTP status does. Of Kling's 429s, only 1302 and 1303 pass by waiting. */
const CLASS_OF_CODE: Record<number, ErrorClass> = {
  1100: "auth", // 429: something is wrong with the account
  1101: "balance", // 429: the account is in arrears
  1102: "balance", // 429: the pack is used up or has expired
  1103: "invalid_request", // 403: this model is closed to the account, and others may be open
  1301: "moderation", // 400
  1304: "auth", // 429: our IP address is not on the account's list
};
/** Keeps a lookup's URL short. */
const IDS_PER_LOOKUP = 20;

const Coded = z.object({ code: z.coerce.number() });
// Ids exceed the safe integers, so one that comes as a number has already lost digits and is not taken.
const Submitted = z.object({ data: z.object({ id: taskId }) }).transform(({ data }) => data.id);
const Deduction = z.object({ charge_type: z.string(), amount, currency: lenient(z.string()) });
const Tasks = z.object({
  data: z.array(
    z.object({
      id: taskId,
      external_id: lenient(z.string()),
      status: z.string(),
      message: lenient(z.string()),
      outputs: lenient(listOf(z.object({ type: z.literal("video"), url: link }))),
      // All or nothing, since a part of the bill would pass for the whole cost.
      billing: lenient(z.array(Deduction)),
    }),
  ),
});

export const kling: Adapter = {
  title: "Kling",
  variablePrefix: "KLING",
  address: "https://api-singapore.klingai.com",
  rules: { ...rulesOf(MODELS), reportsCost: true },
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

/** Only a bill that is wholly in US dollars gives a cost. We know no rate for yuan, nor what a pack's units cost. */
function chargeIn(billing: z.infer<typeof Deduction>[] = []): Pick<TaskStatus, "cost" | "usage"> {
  if (billing.length === 0) return {};
  const usage: Record<string, number> = {};
  for (const { charge_type, currency, amount } of billing) {
    const unit = charge_type === "cash" ? `cash_${currency?.toLowerCase() ?? "unknown"}` : charge_type;
    usage[unit] = (usage[unit] ?? 0) + Number(amount);
  }
  const { cash_usd: dollars, ...others } = usage;
  return dollars !== undefined && Object.keys(others).length === 0 ? { usage, cost: toMicros(dollars) } : { usage };
}

async function poll(account: Account, id: string): Promise<TaskStatus> {
  const { reply, task } = await readTask(account, id);
  const observed = account.observed(reply, task.status);
  if (task.status !== "succeeded" && task.status !== "failed") return { ...observed, phase: "running" };

  const seen = { ...observed, ...chargeIn(task.billing) };
  if (task.status === "failed")
    return { ...seen, phase: "failed", fault: account.modelFault(task.message ?? ""), refunded: false };
  const output = task.outputs?.[0]?.url;
  return output ? { ...seen, phase: "succeeded", link: output } : { ...seen, ...account.outputGone() };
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
