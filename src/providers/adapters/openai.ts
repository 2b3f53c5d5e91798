import { z } from "zod";
import type { ErrorClass } from "../../lifecycle/error-classes.ts";
import type { Account, Adapter } from "../account.ts";
import { failureIn, prepareChat } from "../chat.ts";
import type { SubmitOutcome } from "../contract.ts";
import { paramsFor } from "../media-models.ts";
import { type ApiReply, isPageOrEmpty, lenient, reasonIn, soundsLikeModeration } from "../replies.ts";

/** Azure serves this protocol too, and charges for a request that it turns down with one of these codes. */
const CHARGED_AT_AZURE = ["content_filter", "context_length_exceeded"];

const Failure = z.object({ error: z.object({ code: lenient(z.string()), type: lenient(z.string()) }) });

/** OpenAI, or any server that speaks its protocol: OpenRouter, Ollama, llama.cpp. */
export const openai: Adapter = {
  title: "OpenAI",
  variablePrefix: "OPENAI",
  address: "https://api.openai.com/v1",
  rules: { free: false, makes: ["text", "speech"] },
  headers: (key) => ({ authorization: `Bearer ${key}` }),
  classify,
  judge({ status, json }, account) {
    const code = Failure.safeParse(json).data?.error.code ?? "";
    return status === 400 && !account.isDirect && CHARGED_AT_AZURE.includes(code) ? "failed" : undefined;
  },

  connect: (account) => ({
    version: 1,

    prepareChat(request, jpegs) {
      // OpenAI's reasoning models refuse the older name, and some other servers know only that.
      const tokenLimit = account.isDirect ? "max_completion_tokens" : "max_tokens";
      return prepareChat(account, { path: "/chat/completions", tokenLimit }, request, jpegs);
    },

    async prepareSpeech(request) {
      const body = {
        voice: "alloy",
        response_format: "mp3",
        ...paramsFor(request),
        model: request.model,
        input: request.prompt,
      };
      return {
        carriesResult: true,
        send: await account.prepareCall("/audio/speech", body, (reply) => readSpeech(account, reply)),
      };
    },

    poll: (task) => Promise.reject(account.error("task_missing", `It has no tasks, and so no ${task}`)),
    keyWorks: async () => account.keyWorks(await account.call("/models")),
  }),
};

function classify({ status, json }: ApiReply): ErrorClass | undefined {
  const { code, type } = Failure.safeParse(json).data?.error ?? {};
  const reason = reasonIn(json);
  if (status === 429 && [code, type].includes("insufficient_quota")) return "balance";
  if (status === 400 && code === "content_filter") return "moderation";
  if (status !== 403 || code === "unsupported_country_region_territory") return undefined;
  if (/key limit exceeded/i.test(reason)) return "balance";
  // Any other 403 is about this input or this model, so the account's other work goes on.
  return soundsLikeModeration(`${code} ${reason}`) ? "moderation" : "invalid_request";
}

function readSpeech(account: Account, { body, json }: ApiReply): SubmitOutcome | undefined {
  const error = (json as { error?: unknown } | undefined)?.error;
  if (error) return failureIn(account, error);
  return isPageOrEmpty(body.toString("latin1", 0, 64)) ? undefined : { outcome: "answered", result: body };
}
