import { randomUUID } from "node:crypto";
import { Simulator } from "./simulator.ts";
import type { Options, Reply, Task, Wire } from "./types.ts";

const error = (status: number, detail: unknown): Reply => ({ status, body: { detail } });
const modelError = (status: number, type: string, msg: string) => error(status, [{ loc: ["body"], msg, type }]);
const appOf = (task: Task) => task.model.split("/", 2).join("/");

const refusals = {
  rate_limit: error(429, "Too many requests"),
  bad_key: error(401, "Unauthorized"),
  no_credit: error(403, "User is locked. Reason: Exhausted balance."),
  bad_request: modelError(422, "missing", "Field required"),
  not_found: error(404, "Not found"),
};

function status(sim: Simulator, task: Task): Reply {
  const state = sim.stateOf(task);
  const word = { running: task.polls > 1 ? "IN_PROGRESS" : "IN_QUEUE", unknown_status: "hibernating" }[state];
  const response_url = `${sim.url}/${appOf(task)}/requests/${task.id}`;
  return { status: word ? 202 : 200, body: { status: word ?? "COMPLETED", request_id: task.id, response_url } };
}

function outputOf({ makes, model, prompt, input }: Task, file: object) {
  if (makes === "image") return /remove|birefnet/.test(model) ? { image: file } : { images: [file] };
  if (!makes) return { video: file };
  const characters = [...prompt];
  const times = (shift: number) => characters.map((_, at) => 0.3 + (0.6 * (at + shift)) / characters.length);
  const run = { characters, character_start_times_seconds: times(0), character_end_times_seconds: times(1) };
  return { audio: file, timestamps: input.timestamps ? [run] : null };
}

function result(sim: Simulator, task: Task): Reply {
  switch (sim.stateOf(task)) {
    case "running":
    case "unknown_status":
      return error(400, "Request is still in progress");
    case "succeed":
      return { body: outputOf(task, { url: sim.linkTo(task) }) };
    case "output_gone":
      return refusals.not_found;
    case "fail":
      return modelError(500, "downstream_service_error", "the model crashed");
    case "fail_5xx":
      return {
        status: 503,
        headers: { "x-fal-error-type": "runner_disconnected" },
        body: { detail: "the model crashed", error_type: "runner_disconnected" },
      };
    case "moderation":
      return modelError(422, "content_policy_violation", "the input was not allowed");
    case "bad_params":
      return modelError(422, "less_than_equal", "a parameter is out of range");
  }
}

const wire = (sim: Simulator): Wire => ({
  variablePrefix: "FAL",
  scheme: "Key",
  newId: randomUUID,
  refusals,
  refunds: ["fail", "fail_5xx"],
  routes: [
    {
      step: "upload",
      method: "POST",
      path: /^\/storage\/upload\/initiate$/,
      handle({ json }) {
        if (!json?.content_type || !json.file_name) return refusals.bad_request;
        const file_url = `${sim.filesUrl}/files/${randomUUID()}/${json.file_name}`;
        return { body: { file_url, upload_url: `${file_url}?signature=s3cr3t` } };
      },
    },
    {
      step: "upload",
      host: "files",
      method: "PUT",
      path: /^\/files\//,
      async handle({ call, bytes }) {
        await sim.keepPhoto(sim.filesUrl + call.path, bytes);
        return {};
      },
    },
    {
      step: "submit",
      method: "POST",
      path: /^\/(?<model>[^/]+\/.+)$/,
      async handle({ call, params: { model }, json: input }) {
        const image = input?.image_url ?? input?.start_image_url ?? input?.image_urls?.[0];
        const makes = /tts|speech/.test(model) ? "speech" : /edit$|bria|birefnet/.test(model) ? "image" : undefined;
        if (!(makes === "speech" ? (input.text ?? input.prompt) : image)) return refusals.bad_request;
        const duration = Number.parseFloat(input.duration ?? 5);
        const task = await sim.accept(call, {
          makes,
          model,
          prompt: input.prompt ?? input.text,
          image,
          duration,
          ratio: input.aspect_ratio,
          input,
        });
        const url = `${sim.url}/${appOf(task)}/requests/${task.id}`;
        const urls = { response_url: url, status_url: `${url}/status`, cancel_url: `${url}/cancel` };
        return { body: { status: "IN_QUEUE", request_id: task.id, queue_position: 0, ...urls } };
      },
    },
    {
      step: "history",
      method: "GET",
      path: /^\/v1\/models\/requests\/by-endpoint$/,
      handle({ query }) {
        const start = Date.parse(query.get("start"));
        const all = sim.listed().filter((task) => task.model === query.get("endpoint_id") && task.createdAt >= start);
        const page = Number(atob(query.get("cursor") ?? btoa("1")));
        const limit = Math.min(Number(query.get("limit") ?? 50), 100);
        const items = all.slice((page - 1) * limit, page * limit).map((task) => ({
          request_id: task.id,
          endpoint_id: task.model,
          sent_at: new Date(task.createdAt).toISOString(),
          ...(query.get("expand") === "payloads" && { json_input: { seed: null, ...task.input } }),
        }));
        const has_more = page * limit < all.length;
        return { body: { items, has_more, next_cursor: has_more ? btoa(String(page + 1)) : null } };
      },
    },
    {
      step: "poll",
      method: "GET",
      path: /^\/(?<app>[^/]+\/[^/]+)\/requests\/(?<task>[^/]+)(?<status>\/status)?$/,
      handle({ call: { task }, params }) {
        if (!task || appOf(task) !== params.app) return refusals.not_found;
        return params.status ? status(sim, task) : result(sim, task);
      },
    },
  ],
});

export const startFal = (options?: Partial<Options>) => Simulator.start(wire, options);
