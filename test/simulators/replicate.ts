import { randomBytes } from "node:crypto";
import { Simulator, uploadedFile } from "./simulator.ts";
import type { Fate, Options, Reply, Task, Wire } from "./types.ts";

const PAGE_SIZE = 100;
/** The one pinned version that exists here. */
export const PINNED = { model: "someone/animate", version: "90388a62" };

const newId = () => randomBytes(13).toString("hex");
const error = (status: number, title: string, detail: string): Reply => ({ status, body: { title, detail, status } });

const refusals = {
  rate_limit: error(429, "Throttled", "Request was throttled. Expected available in 1 second."),
  bad_key: error(401, "Unauthenticated", "The token is not valid"),
  no_credit: error(402, "Insufficient credit", "There is not enough credit to run this model"),
  bad_request: error(422, "Input validation failed", "input: image is required"),
  not_found: error(404, "Not found", "The resource was not found"),
};

function prediction(sim: Simulator, task: Task) {
  const state = {
    running: { status: task.polls > 0 ? "processing" : "starting" },
    unknown_status: { status: "hibernating" },
    succeed: { status: "succeeded", output: sim.linkTo(task), metrics: { predict_time: 41.2 } },
    output_gone: { status: "succeeded", input: null, data_removed: true },
    fail: { status: "failed", error: "the model crashed" },
    fail_5xx: { status: "aborted", error: "the model crashed" },
    cancelled: { status: "canceled" },
    moderation: { status: "failed", error: "the input was flagged as sensitive and is not allowed" },
    bad_params: { status: "failed", error: "a parameter is out of range" },
  }[sim.stateOf(task)];
  const { id, model, input } = task;
  const urls = { get: `${sim.url}/v1/predictions/${id}`, cancel: `${sim.url}/v1/predictions/${id}/cancel` };
  const created_at = new Date(task.createdAt).toISOString();
  const deployment = sim.options.hosting === "deployment" ? "shop/clips" : undefined;
  return {
    id,
    model,
    deployment,
    input,
    output: null,
    error: null,
    logs: "",
    data_removed: false,
    created_at,
    urls,
    ...state,
  };
}

const wire = (sim: Simulator): Wire => ({
  variablePrefix: "REPLICATE",
  scheme: "Bearer",
  newId,
  refusals,
  // A community model here is one that calls other models, so only a run that never began is free.
  get refunds() {
    const { hosting = "official" } = sim.options;
    if (hosting === "official") return ["fail", "fail_5xx", "moderation", "bad_params"] satisfies Fate[];
    return hosting === "community" ? (["fail_5xx"] satisfies Fate[]) : [];
  },
  routes: [
    {
      step: "upload",
      method: "POST",
      path: /^\/v1\/files$/,
      async handle(incoming) {
        const file = await uploadedFile(incoming, "content");
        if (!file) return refusals.bad_request;
        const id = newId();
        const get = await sim.keepPhoto(`${sim.url}/v1/files/${id}`, file.bytes);
        return { status: 201, body: { id, name: file.name, size: file.bytes.length, urls: { get } } };
      },
    },
    {
      step: "submit",
      method: "POST",
      path: /^\/v1(\/models\/(?<model>[^/]+\/[^/]+))?\/predictions$/,
      async handle({ call, params, json: { input, version } }) {
        const model = params.model ?? (version === PINNED.version && PINNED.model);
        if (!model || !input?.image) return refusals.bad_request;
        const { prompt, image, duration = 5, aspect_ratio: ratio } = input;
        const task = await sim.accept(call, { model, prompt, image, duration, ratio, input });
        return { status: 201, body: { ...prediction(sim, task), status: "starting", output: null } };
      },
    },
    {
      step: "poll",
      method: "GET",
      path: /^\/v1\/predictions\/(?<task>[^/]+)$/,
      handle: ({ call }) => (call.task ? { body: prediction(sim, call.task) } : refusals.not_found),
    },
    {
      step: "history",
      method: "GET",
      path: /^\/v1\/predictions$/,
      handle({ query }) {
        const all = sim.listed().filter((task) => !(task.createdAt < Date.parse(query.get("created_after"))));
        const start = all.findIndex((task) => task.id === query.get("cursor")) + 1;
        const results = all.slice(start, start + PAGE_SIZE).map((task) => prediction(sim, task));
        query.set("cursor", results.at(-1)?.id);
        const next = start + PAGE_SIZE < all.length ? `${sim.url}/v1/predictions?${query}` : null;
        return { body: { results, next, previous: null } };
      },
    },
    {
      step: "model",
      method: "GET",
      path: /^\/v1\/models\/(?<owner>[^/]+)\/(?<name>[^/]+)$/,
      handle({ params }) {
        const { hosting = "official" } = sim.options;
        const is_official = hosting === "official" || hosting === "deployment";
        return { body: { ...params, visibility: hosting === "private" ? "private" : "public", is_official } };
      },
    },
    {
      step: "account",
      method: "GET",
      path: /^\/v1\/account$/,
      handle: () => ({ body: { type: "organization", username: "shop" } }),
    },
  ],
});

export const startReplicate = (options?: Partial<Options>) => Simulator.start(wire, options);
