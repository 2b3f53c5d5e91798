import { randomInt } from "node:crypto";
import { Simulator } from "./simulator.ts";
import type { Options, Reply, Task, Wire } from "./types.ts";

const ok = (data: unknown): Reply => ({ body: { code: 0, message: "SUCCEED", request_id: "r-1", data } });
const error = (status: number, code: number, message: string): Reply => ({ status, body: { code, message } });

const refusals = {
  rate_limit: error(429, 1302, "Too many requests"),
  bad_key: error(401, 1002, "Authorization is not valid"),
  no_credit: error(429, 1102, "The resource pack is used up"),
  account_blocked: error(429, 1100, "The account is not in order"),
  in_arrears: error(429, 1101, "The account is in arrears"),
  address_not_listed: error(429, 1304, "This IP address is not on the list"),
  bad_request: error(400, 1201, "A parameter is not valid"),
  not_found: error(404, 1203, "The resource does not exist"),
};

function describe(sim: Simulator, task: Task) {
  const billing = (sim.options.paysWith ?? ["unit"]).map((currency) =>
    currency === "unit"
      ? { charge_type: "unit", package_type: "video", amount: "3" }
      : { charge_type: "cash", cash_type: "balance", currency, amount: String(task.price), list_price: "9" },
  );
  const video = { type: "video", id: "1", url: sim.linkTo(task), duration: String(task.duration) };
  const state = {
    running: { status: "processing" },
    unknown_status: { status: "hibernating" },
    succeed: { status: "succeeded", outputs: [video], billing },
    output_gone: { status: "succeeded", outputs: [], billing },
    fail: { status: "failed", message: "the model crashed" },
    fail_5xx: { status: "failed", message: "the model crashed" },
    moderation: { status: "failed", message: "the input was not allowed by the risk control system" },
    bad_params: { status: "failed", message: "a parameter is out of range" },
  }[sim.stateOf(task)];
  return { id: task.id, external_id: task.externalId, message: "", create_time: task.createdAt, ...state };
}

const wire = (sim: Simulator): Wire => ({
  variablePrefix: "KLING",
  scheme: "Bearer",
  // Beyond the safe integers, as Kling's are.
  newId: () => `9000${randomInt(10 ** 13, 10 ** 14)}`,
  refusals,
  refunds: [],
  routes: [
    {
      step: "submit",
      method: "POST",
      path: /^\/image-to-video\/(?<model>[^/]+)$/,
      async handle({ call, params: { model }, json: { contents, settings, options } }) {
        const part = (type: string) => contents?.find((content) => content.type === type);
        const frame = part("first_frame")?.url;
        if (!frame || frame.startsWith("data:") || !Number.isInteger(settings?.duration)) return refusals.bad_request;
        const task = await sim.accept(call, {
          model,
          prompt: part("prompt")?.text,
          image: frame.startsWith("http") ? frame : Buffer.from(frame, "base64"),
          duration: settings.duration,
          input: settings,
          externalId: options?.external_task_id,
        });
        return ok({ id: task.id, status: "submitted", external_id: task.externalId, create_time: task.createdAt });
      },
    },
    {
      step: "poll",
      method: "GET",
      path: /^\/tasks$/,
      query: "task_ids",
      handle: ({ call }) => ok(call.task ? [describe(sim, call.task)] : []),
    },
    {
      step: "history",
      method: "GET",
      path: /^\/tasks$/,
      query: "external_task_ids",
      handle({ query }) {
        const wanted = query.get("external_task_ids").split(",");
        const tasks = sim.listed().filter((task) => wanted.includes(task.externalId));
        return ok(tasks.map((task) => describe(sim, task)));
      },
    },
  ],
});

export const startKling = (options?: Partial<Options>) => Simulator.start(wire, options);
