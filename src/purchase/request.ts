import { setTimeout as sleep } from "node:timers/promises";
import { hashJson } from "../base/hash.ts";
import { readBlob } from "../evidence/blobs.ts";
import { bookSubmit } from "../ledger/budget.ts";
import type { AttemptFacts } from "../ledger/history/entries.ts";
import { newToken } from "../ledger/ledger.ts";
import type { PaidJob, Send } from "../lifecycle/job.ts";
import { requestOf } from "../lifecycle/kinds.ts";
import { nextRoute } from "../lifecycle/sends.ts";
import { photoForModel } from "../media/photos/image.ts";
import type { SubmitOutcome } from "../providers/contract.ts";
import { providerRules } from "../providers/registry.ts";
import type { Context } from "../runtime/context.ts";
import type { Lease } from "../runtime/lease.ts";

const LAPSED: SubmitOutcome = {
  outcome: "refused",
  fault: { class: "crash", message: "The worker's lease ran out, so it did not send the request." },
};

export interface PreparedRequest {
  /** What its send will be known by. */
  identity: Pick<Send, "route" | "nonce" | "address" | "requestHash" | "reference">;
  adapter: number;
  /** Never retries, and never throws. Calls `onSent` once the whole request is with the operating system. */
  send(onSent: () => void): Promise<{ send: Partial<Send>; facts: Partial<AttemptFacts> }>;
}

/** Does all that can be done before paying: fits and uploads the photo, builds the request, and waits for its turn. */
export async function prepareRequest(context: Context, lease: Lease<PaidJob>): Promise<PreparedRequest> {
  const job = lease.stored.record;
  const route = nextRoute(job);
  const provider = context.providers.get(route.provider);
  const request = requestOf(job, route);
  // A model either follows its input's shape or crops the input to the ratio it is told.
  const fitTo = providerRules[route.provider]?.free ? undefined : request.ratio;
  const photo = await context.caches.fittedPhotos(`${request.image} ${fitTo}`, async () =>
    photoForModel(await readBlob(context.storage, request.image), fitTo),
  );
  const nonce = newToken();
  const prepared = await provider.prepare(request, photo, nonce);
  await keepPace(context, route.provider, lease.signal);
  lease.signal.throwIfAborted();

  const requestHash = hashJson({ provider: route.provider, ...request });
  return {
    identity: { route: route.route, nonce, address: provider.address, requestHash, reference: prepared.reference },
    adapter: provider.version,
    async send(onSent) {
      // A worker that was frozen past its lease must not send: a person may have been asked about this send meanwhile.
      const reply = lease.isLapsed() ? LAPSED : await prepared.send(onSent);
      return { send: learnedFrom(reply), facts: { httpStatus: reply.httpStatus, requestId: reply.requestId } };
    },
  };
}

async function keepPace({ ledger, settings }: Context, provider: string, signal: AbortSignal): Promise<void> {
  const perSecond = settings.submitsPerSecond ?? providerRules[provider]?.submitsPerSecond;
  const waitMs = perSecond ? await bookSubmit(ledger, provider, perSecond) : 0;
  if (waitMs > 0) await sleep(waitMs, undefined, { signal });
}

function learnedFrom(reply: SubmitOutcome): Partial<Send> {
  if (reply.outcome === "accepted") return { outcome: "accepted", task: reply.task };
  if (reply.outcome === "refused") return { outcome: "refused", fault: reply.fault };
  return { outcome: "unknown", fault: { class: "unknown_submit", message: reply.message } };
}
