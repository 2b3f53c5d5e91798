import { randomUUID } from "node:crypto";
import { chatRoute } from "./chat.ts";
import { Simulator } from "./simulator.ts";
import type { Options, Reply, Wire } from "./types.ts";

const error = (status: number, message: string, code: string | null = null): Reply => ({
  status,
  body: { error: { message, type: code ?? "invalid_request_error", param: null, code } },
});

const refusals = {
  rate_limit: error(429, "Rate limit reached", "rate_limit_exceeded"),
  bad_key: error(401, "Incorrect API key provided", "invalid_api_key"),
  no_credit: error(429, "You exceeded your current quota", "insufficient_quota"),
  bad_request: error(400, "Invalid request"),
  not_found: error(404, "The model does not exist", "model_not_found"),
  // As OpenRouter words it.
  flagged: {
    status: 403,
    body: { error: { code: 403, message: "This model requires moderation. Your input was flagged" } },
  },
};

const wire = (sim: Simulator): Wire => ({
  variablePrefix: "OPENAI",
  basePath: "/v1",
  scheme: "Bearer",
  newId: () => `chatcmpl-${randomUUID()}`,
  refusals,
  refunds: [],
  routes: [
    chatRoute(sim, refusals.bad_request),
    {
      step: "submit",
      method: "POST",
      path: /^\/v1\/audio\/speech$/,
      async handle({ call, json: input }) {
        if (!input?.model || !input.voice || !input.input || input.input.length > 4096) return refusals.bad_request;
        const task = await sim.accept(call, { makes: "speech", model: input.model, prompt: input.input, input });
        if (task.fate !== "succeed") return { body: { error: { message: "the model crashed" } } };
        return { headers: { "content-type": "audio/wav" }, body: sim.outputOf(task) };
      },
    },
    { step: "account", method: "GET", path: /^\/v1\/models$/, handle: () => ({ body: { object: "list", data: [] } }) },
  ],
});

export const startOpenAi = (options?: Partial<Options>) => Simulator.start(wire, options);
