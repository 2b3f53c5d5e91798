import type { Simulator } from "./simulator.ts";
import type { Reply, Route } from "./types.ts";

/** Chat completions in OpenAI's shape. `badRequest` is in the provider's own. */
export function chatRoute(sim: Simulator, badRequest: Reply): Route {
  return {
    step: "submit",
    method: "POST",
    path: /^\/v1\/chat\/completions$/,
    async handle({ call, json: input }) {
      const content = input?.messages?.findLast(({ role }) => role === "user")?.content;
      if (!input?.model || !content || input.stream) return badRequest;
      const parts = typeof content === "string" ? [{ type: "text", text: content }] : content;
      const urls = parts.flatMap((part) => part.image_url?.url ?? []);
      if (!urls.every((url) => url.startsWith("data:image/jpeg;base64,"))) return badRequest;
      const image = urls[0] && Buffer.from(urls[0].split(",")[1], "base64");
      const prompt = parts.flatMap(({ text }) => text ?? []).join(" ");
      const makes = image ? "check" : "text";
      const task = await sim.accept(call, { makes, model: input.model, prompt, image, pictures: urls.length, input });
      if (task.fate !== "succeed") {
        const message = task.fate === "moderation" ? "the input was flagged by moderation" : "the model crashed";
        return { body: { error: { code: 502, message } } };
      }
      const written = sim.options.writer(task);
      const { finish_reason = "stop", ...message } = typeof written === "string" ? { content: written } : written;
      const choices = [{ index: 0, finish_reason, message: { role: "assistant", refusal: null, ...message } }];
      const usage = { prompt_tokens: 20, completion_tokens: 8, total_tokens: 28, cost: sim.options.chatCost };
      return { body: { id: task.id, object: "chat.completion", created: 1, model: input.model, choices, usage } };
    },
  };
}
