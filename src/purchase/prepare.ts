import { setTimeout as sleep } from "node:timers/promises";
import { hashJson } from "../base/hash.ts";
import { replyName } from "../evidence/job-files.ts";
import { bookSubmit } from "../ledger/budget.ts";
import type { AttemptFacts } from "../ledger/history/entries.ts";
import { newToken } from "../ledger/ledger.ts";
import { FaultError } from "../lifecycle/error-classes.ts";
import type { PaidJob, Send } from "../lifecycle/job.ts";
import { promptOf } from "../lifecycle/kinds.ts";
import type { ChatReply } from "../lifecycle/replies.ts";
import { nextRoute } from "../lifecycle/sends.ts";
import type { PaidKind } from "../plan/wanted.ts";
import type { SubmitOutcome } from "../providers/contract.ts";
import { providerRules } from "../providers/registry.ts";
import type { Context } from "../runtime/context.ts";
import type { Lease } from "../runtime/lease.ts";
import { REQUESTS } from "./requests.ts";

const LAPSED: SubmitOutcome = {
  outcome: "refused",
  fault: { class: "crash", message: "The worker's lease ran out, so it did not send the request." },
};

export interface PreparedRequest {
  /** The fields of the send that come from its request. */
  identity: Pick<Send, "route" | "nonce" | "address" | "requestHash" | "reference" | "sources" | "carriesResult">;
  adapter: number;
  /** Never retries, and never throws. Calls `onSent` once the whole request is with the operating system. */
  send(onSent: () => void): Promise<{ send: Partial<Send>; facts: Partial<AttemptFacts>; result?: Buffer | ChatReply }>;
}

/** Does all that can be done before paying: fits and uploads the photo, builds the request, and waits for the rate limit. */
export async function prepareRequest(context: Context, lease: Lease<PaidJob>): Promise<PreparedRequest> {
  const job = lease.stored.record;
  const route = nextRoute(job);
  const provider = context.providers.get(route.provider);
  const nonce = newToken();
  const { model, params } = route;
  const prepared = await REQUESTS[job.kind as PaidKind](context, job as never, { provider, route, nonce });
  if (!prepared) throw new FaultError({ class: "invalid_request", message: `${route.provider} makes no ${job.kind}.` });
  await waitForRateLimit(context, route.provider, lease.signal);
  lease.signal.throwIfAborted();

  const { reference, carriesResult } = prepared;
  const { sources } = job;
  const request = { model, params, ...job.spec, prompt: promptOf(job), late: undefined, sources };
  const requestHash = hashJson({ provider: route.provider, ...request });
  return {
    identity: { route: route.route, nonce, address: provider.address, requestHash, reference, sources, carriesResult },
    adapter: provider.version,
    async send(onSent) {
      // A worker that was frozen past its lease must not send: a person may have been asked about this send meanwhile.
      const reply = lease.isLapsed() ? LAPSED : await prepared.send(onSent);
      const { httpStatus, requestId, usage, cost } = reply;
      const result = reply.outcome === "answered" ? reply.result : undefined;
      return { send: { ...sendFieldsOf(reply, nonce), cost }, facts: { httpStatus, requestId, usage }, result };
    },
  };
}

async function waitForRateLimit({ ledger, settings }: Context, provider: string, signal: AbortSignal): Promise<void> {
  const perSecond = settings.submitsPerSecond ?? providerRules[provider]?.submitsPerSecond;
  const waitMs = perSecond ? await bookSubmit(ledger, provider, perSecond) : 0;
  if (waitMs > 0) await sleep(waitMs, undefined, { signal });
}

function sendFieldsOf(reply: SubmitOutcome, nonce: string): Partial<Send> {
  if (reply.outcome === "accepted") return { outcome: "accepted", task: reply.task };
  if (reply.outcome === "answered") return { outcome: "accepted", task: replyName({ nonce }) };
  if (reply.outcome !== "unknown") return { outcome: reply.outcome, fault: reply.fault };
  return { outcome: "unknown", fault: { class: "unknown_submit", message: reply.message } };
}
