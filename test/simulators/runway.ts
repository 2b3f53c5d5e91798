import { randomUUID } from "node:crypto";
import { Simulator, uploadedFile } from "./simulator.ts";
import type { Options, Reply, Route, Task, Wire } from "./types.ts";

const error = (status: number, message: string): Reply => ({ status, body: { error: message } });
const credits = (usd: number) => ({ credits: Math.round(usd * 100) });

const refusals = {
  rate_limit: error(429, "The daily task limit has been reached."),
  bad_key: error(401, "The API key is not valid."),
  no_credit: error(400, "You do not have enough credits to run this task."),
  bad_request: error(400, "Validation of body failed"),
  shed_502: error(502, "The server is too busy."),
  shed_503: error(503, "The server is too busy."),
  not_found: error(404, "Not found"),
};

function describe(sim: Simulator, task: Task) {
  const state = sim.stateOf(task);
  const cost = credits(task.refunded ? 0 : task.price);
  const failed = (failure: string, failureCode?: string) => ({ status: "FAILED", failure, failureCode, cost });
  const fields = {
    running: { status: task.polls > 1 ? "RUNNING" : "THROTTLED", estimatedCost: cost },
    unknown_status: { status: "hibernating" },
    succeed: { status: "SUCCEEDED", output: [sim.linkTo(task)], cost },
    output_gone: { status: "SUCCEEDED", output: [], cost },
    fail: failed("the model crashed", "INTERNAL.BAD_OUTPUT.CODE01"),
    fail_5xx: failed("the model crashed"),
    moderation: failed("the input was not allowed", "SAFETY.INPUT.IMAGE"),
    prompt_moderation: failed("the prompt was not allowed", "INPUT_PREPROCESSING.SAFETY.TEXT"),
    bad_params: failed("a parameter is out of range", "ASSET.INVALID"),
  }[state];
  return { id: task.id, createdAt: new Date(task.createdAt).toISOString(), ...fields };
}

const versioned = (route: Route): Route => ({
  ...route,
  handle: (incoming) =>
    route.host === "files" || incoming.call.headers["x-runway-version"] === "2024-11-06"
      ? route.handle(incoming)
      : error(400, "The X-Runway-Version header is missing or not valid."),
});

const routes = (sim: Simulator): Route[] => [
  {
    step: "upload",
    method: "POST",
    path: /^\/v1\/uploads$/,
    handle({ json }) {
      if (json?.type !== "ephemeral" || !json.filename) return refusals.bad_request;
      const key = `${randomUUID()}/${json.filename}`;
      return { body: { uploadUrl: `${sim.filesUrl}/bucket`, fields: { key }, runwayUri: `runway://${key}` } };
    },
  },
  {
    step: "upload",
    host: "files",
    method: "POST",
    path: /^\/bucket$/,
    async handle(incoming) {
      const file = await uploadedFile(incoming, "file");
      // As at S3, the file comes last and the length is declared.
      if (!file || [...file.form.keys()].at(-1) !== "file") return { status: 400 };
      if (!incoming.call.headers["content-length"]) return { status: 411 };
      await sim.keepPhoto(`runway://${file.form.get("key")}`, file.bytes);
      return { status: 201 };
    },
  },
  {
    step: "submit",
    method: "POST",
    path: /^\/v1\/image_to_video$/,
    async handle({ call, json: input }) {
      const { model, promptText: prompt, promptImage: image, ratio, duration = 5 } = input;
      const valid = model && image && /^\d{3,}:\d{3,}$/.test(ratio) && Number.isInteger(duration);
      if (!valid || prompt?.length > 1000) return refusals.bad_request;
      const task = await sim.accept(call, { model, prompt, image, ratio, duration, input });
      return { body: { id: task.id, estimatedCost: credits(task.price) } };
    },
  },
  {
    step: "poll",
    method: "GET",
    path: /^\/v1\/tasks\/(?<task>[^/]+)$/,
    handle: ({ call }) => (call.task ? { body: describe(sim, call.task) } : refusals.not_found),
  },
  {
    step: "account",
    method: "GET",
    path: /^\/v1\/organization$/,
    handle: () => ({ body: { creditBalance: credits(sim.options.balance).credits } }),
  },
];

const wire = (sim: Simulator): Wire => ({
  variablePrefix: "RUNWAY",
  scheme: "Bearer",
  newId: randomUUID,
  refusals,
  refunds: ["fail", "fail_5xx", "prompt_moderation", "bad_params"],
  routes: routes(sim).map(versioned),
});

export const startRunway = (options?: Partial<Options>) => Simulator.start(wire, options);
