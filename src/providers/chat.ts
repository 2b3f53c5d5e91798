import { z } from "zod";
import { toMicros } from "../base/money.ts";
import type { Account } from "./account.ts";
import type { ChatRequest, PreparedSubmit, SubmitOutcome } from "./contract.ts";
import { type ApiReply, amount, isRefusal, lenient, listOf, reasonIn } from "./replies.ts";

/* Plain chat completions, which Atlas Cloud and every OpenAI-compatible server have. */

const TOKEN_LIMITS = ["max_tokens", "max_completion_tokens"] as const;

export interface ChatEndpoint {
  path: string;
  tokenLimit: (typeof TOKEN_LIMITS)[number];
  /** The provider may put a refusal's status in the `code` of a 200, and says that it does not bill those. */
  refusesInBody?: true;
}

const content = z.union([
  z.string(),
  listOf(z.object({ type: z.literal("text"), text: z.string() })).transform((parts) =>
    parts.map(({ text }) => text).join(""),
  ),
]);
const Completion = z.object({
  code: lenient(z.number()),
  error: z.unknown().optional(),
  choices: lenient(
    z.array(
      z.object({
        error: z.unknown().optional(),
        finish_reason: lenient(z.string()),
        message: lenient(z.object({ content: lenient(content), refusal: lenient(z.string()) })),
      }),
    ),
  ),
  usage: lenient(
    z.object({ prompt_tokens: lenient(z.number()), completion_tokens: lenient(z.number()), cost: lenient(amount) }),
  ),
});

/** For an error inside a 200. The model had started by then, so the call may have been charged. */
export function failureIn(account: Account, error: unknown): SubmitOutcome {
  return { outcome: "failed", fault: account.modelFault(reasonIn(error)) };
}

function readCompletion(account: Account, where: ChatEndpoint, reply: ApiReply): SubmitOutcome | undefined {
  const {
    code = 0,
    error,
    choices: [choice] = [],
    usage: { cost, ...usage } = {},
  } = Completion.safeParse(reply.json).data ?? {};
  const charge = { usage: usage as Record<string, number>, cost: cost === undefined ? undefined : toMicros(cost) };
  if (!choice && where.refusesInBody && isRefusal(code))
    return { outcome: "refused", fault: account.faultOf({ ...reply, status: code }) };
  if (!choice && code >= 400) return { ...failureIn(account, reply.json), ...charge };
  if (error || choice?.error || choice?.finish_reason === "error")
    return { ...failureIn(account, error || choice?.error), ...charge };
  if (!choice?.message) return undefined;
  const { content: text = "", refusal } = choice.message;
  return { outcome: "answered", result: { text, finish: choice.finish_reason, refusal }, ...charge };
}

/** Photos go as JPEG in `data:` URIs, the one form that every server takes. */
export async function prepareChat(
  account: Account,
  where: ChatEndpoint,
  { model, params, instructions, prompt, maxTokens }: ChatRequest,
  jpegs: Buffer[],
): Promise<PreparedSubmit> {
  const images = jpegs.map((jpeg) => ({
    type: "image_url",
    image_url: { url: `data:image/jpeg;base64,${jpeg.toString("base64")}` },
  }));
  const messages = [
    ...(instructions ? [{ role: "system", content: instructions }] : []),
    { role: "user", content: images.length > 0 ? [{ type: "text", text: prompt }, ...images] : prompt },
  ];
  const limit = TOKEN_LIMITS.some((name) => name in params) ? {} : { [where.tokenLimit]: maxTokens };
  const body = { ...limit, ...params, model, messages };
  const send = await account.prepareCall(where.path, body, (reply) => readCompletion(account, where, reply));
  return { carriesResult: true, send };
}
