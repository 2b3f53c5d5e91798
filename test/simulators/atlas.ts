import { randomBytes } from "node:crypto";
import { chatRoute } from "./chat.ts";
import { Simulator, uploadedFile } from "./simulator.ts";
import type { Options, Reply, Task, Wire } from "./types.ts";

const newId = () => randomBytes(16).toString("hex");
const ok = (data: unknown): Reply => ({ body: { code: 200, data } });
const error = (code: number, msg: string): Reply => ({
  status: code,
  body: { code, msg, request_id: "r-1", data: null },
});

const refusals = {
  rate_limit: error(429, "too many requests"),
  bad_key: error(401, "unauthorized"),
  no_credit: error(402, "insufficient balance"),
  bad_request: error(400, "invalid request body"),
  not_found: error(404, "not found"),
  flagged: error(403, "the input was blocked by content moderation"),
  no_credit_in_200: { ...error(402, "insufficient balance"), status: 200 },
};

function prediction(sim: Simulator, task: Task): Reply {
  const { id, model } = task;
  const failed = (code: number, fields: object) => ({
    status: code,
    body: { code, data: { id, model, status: "failed", outputs: null, ...fields } },
  });
  switch (sim.stateOf(task)) {
    case "running":
      return ok({ id, model, status: "processing", outputs: null });
    case "unknown_status":
      return ok({ id, model, status: "hibernating", outputs: null });
    case "succeed":
      return ok({ id, model, status: "completed", outputs: [sim.linkTo(task)], price: String(task.price) });
    case "output_gone":
      return ok({ id, model, status: "completed", outputs: [], price: String(task.price) });
    case "fail":
      return failed(200, { error: "the model crashed" });
    case "cancelled":
      return failed(200, { status: "canceled" });
    case "fail_5xx":
      return failed(500, { error: { message: "the model crashed" } });
    case "moderation":
      return failed(200, { error: "the input was not allowed", error_code: 1039 });
    case "bad_params":
      return failed(400, { error: "a parameter is out of range" });
  }
}

const wire = (sim: Simulator): Wire => ({
  variablePrefix: "ATLASCLOUD",
  scheme: "Bearer",
  newId,
  refusals,
  refunds: ["fail", "fail_5xx", "moderation", "bad_params"],
  routes: [
    {
      step: "upload",
      method: "POST",
      path: /^\/api\/v1\/model\/uploadMedia$/,
      async handle(incoming) {
        const file = await uploadedFile(incoming, "file");
        if (!file) return refusals.bad_request;
        const url = await sim.keepPhoto(`${sim.filesUrl}/uploads/${newId()}/${file.name}`, file.bytes);
        return ok({ type: "image", download_url: url, filename: file.name, size: file.bytes.length });
      },
    },
    {
      step: "submit",
      method: "POST",
      path: /^\/api\/v1\/model\/generateVideo$/,
      async handle({ call, json: input }) {
        if (!input?.model || typeof input.image !== "string") return refusals.bad_request;
        const { model, prompt, image, duration = 5 } = input;
        const ratio = input.ratio ?? input.aspect_ratio;
        const { id } = await sim.accept(call, {
          model,
          prompt,
          image,
          ratio,
          duration: Number.parseFloat(duration),
          input,
        });
        return ok({ id, status: "processing", urls: { get: `${sim.url}/api/v1/model/prediction/${id}` } });
      },
    },
    {
      step: "submit",
      method: "POST",
      path: /^\/api\/v1\/model\/generate(?<what>Image|Audio)$/,
      async handle({ call, params: { what }, json: input }) {
        const { model, text, prompt = text, images: [image = input.image] = [] } = input ?? {};
        if (!model || !(what === "Image" ? image : text)) return refusals.bad_request;
        const { id } = await sim.accept(call, {
          makes: what === "Image" ? "image" : "speech",
          model,
          prompt,
          image,
          input,
        });
        return ok({ id, status: "processing" });
      },
    },
    chatRoute(sim, refusals.bad_request),
    {
      step: "poll",
      method: "GET",
      path: /^\/api\/v1\/model\/prediction\/(?<task>[^/]+)$/,
      handle: ({ call }) => (call.task ? prediction(sim, call.task) : refusals.not_found),
    },
    {
      step: "history",
      method: "GET",
      path: /^\/api\/v1\/model\/history$/,
      handle({ query }) {
        const pageNo = Number(query.get("no") ?? 1);
        const pageSize = Math.min(Number(query.get("size") ?? 20), 50);
        const all = sim.listed().filter((task) => task.model === (query.get("model") ?? task.model));
        const items = all.slice((pageNo - 1) * pageSize, pageNo * pageSize).map((task) => ({
          ID: task.id,
          createdAt: Math.floor(task.createdAt / 1000),
          model: task.model,
          status: task.refunded ? "failed" : sim.stateOf(task) === "succeed" ? "completed" : "processing",
          // Nothing promises the body back as it was sent, so it is reordered and gains a field.
          requestBody: JSON.stringify({ seed: -1, ...Object.fromEntries(Object.entries(task.input).reverse()) }),
        }));
        return ok({ pageNo, pageSize, total: all.length, items });
      },
    },
    {
      step: "quote",
      method: "POST",
      path: /^\/api\/v1\/model\/calculate$/,
      handle: ({ json }) => (json?.model ? ok({ price: sim.options.price, estimated: false }) : refusals.bad_request),
    },
    {
      step: "account",
      method: "GET",
      path: /^\/public\/v1\/balance$/,
      handle: () => ({
        body: {
          object: "balance",
          scope: "account",
          available: { value: sim.options.balance.toFixed(6), currency: "usd" },
        },
      }),
    },
  ],
});

export const startAtlas = (options?: Partial<Options>) => Simulator.start(wire, options);
