import { setTimeout as sleep } from "node:timers/promises";
import { hashJson } from "../base/hash.ts";
import { recent } from "../base/recent.ts";
import { readBlob } from "../evidence/blobs.ts";
import { ensureReceipt } from "../evidence/job-files.ts";
import { type Budget, budgetOf } from "../ledger/budget.ts";
import { liveImports, readImports } from "../ledger/imports.ts";
import { budgetField, keys } from "../ledger/keys.ts";
import { newToken, type Stored } from "../ledger/ledger.ts";
import type { Import } from "../lifecycle/import.ts";
import { type Clip, moveTo, type Send } from "../lifecycle/job.ts";
import { liveImportsOf, ownedBy, payersOf, withCatalogs } from "../lifecycle/ownership.ts";
import { tellVideos } from "../lifecycle/resume.ts";
import { lastSend, mergeSends, nextRoute } from "../lifecycle/sends.ts";
import { photoForModel } from "../media/photos/image.ts";
import { providerRules } from "../providers/registry.ts";
import { record } from "../runtime/advance.ts";
import { type Context, perContext } from "../runtime/context.ts";
import { type Lease, withLease } from "../runtime/lease.ts";
import { holdBacklog } from "./held-jobs.ts";
import { sendOnce } from "./send-once.ts";

/** A product's variants send the same photo at about the same time, and fitting a large one is slow. */
const fittedPhotos = perContext(() => recent<Buffer>(24));

/** Buys a clip: finds who pays, builds the request, reserves its price, and sends it once. */
export async function submit(context: Context, due: Stored<Clip>): Promise<void> {
  const { ledger } = context;
  const clip = due.record;
  const live = await liveImports(ledger, clip.imports);
  const wanting = liveImportsOf(clip, live);
  const stop = (event: string, to: Clip) => record(context, [{ from: due, to, event }]).then(() => {});
  if (wanting.length === 0) {
    const [owner] = await readImports(ledger, [clip.owner]);
    const endedBy = owner?.standing === "cancelled" ? "import" : "superseded";
    return stop("withdrawn", tellVideos(moveTo(clip, "cancelled", ledger.now(), { endedBy })) as Clip);
  }
  const sampling = payersOf(clip, live);
  // A person's decision about it counts for more than a sample.
  const payers = sampling.length === 0 && clip.decisions ? wanting : sampling;
  const hold = (why: "sample" | "budget") =>
    stop(
      "held",
      moveTo(ownedBy(withCatalogs(clip, payers), (payers[0] ?? wanting[0]) as Import), "held", ledger.now(), {
        hold: why,
      }),
    );
  if (payers.length === 0) return hold("sample");

  const { provider, amount } = nextRoute(clip);
  for (const payer of payers) {
    const budget = await budgetOf(ledger, payer.catalog, ledger.now());
    // Only saves an upload. The reservation is what holds the limit.
    if (amount === 0 || budget.committed + amount <= budget.limit)
      return withLease(context, due, (lease) => buy(context, lease, payer, budget));
    await holdBacklog(context, keys.backlog(provider, payer.id), budget);
  }
  return hold("budget");
}

async function buy(context: Context, lease: Lease<Clip>, payer: Import, budget: Budget): Promise<void> {
  const { ledger, storage } = context;
  const clip = lease.stored.record;
  const route = nextRoute(clip);
  const previous = lastSend(clip);
  // The next number may be taken only when storage shows how the last one ended.
  if (previous) await ensureReceipt(storage, clip.id, previous);

  const provider = context.providers.get(route.provider);
  // A model either follows its input's shape or crops the input to the ratio it is told.
  const fitTo = providerRules[route.provider]?.free ? undefined : clip.shot.ratio;
  const photo = await fittedPhotos(context)(`${clip.shot.image} ${fitTo}`, async () =>
    photoForModel(await readBlob(storage, clip.shot.image), fitTo),
  );
  const request = { model: route.model, params: route.params, ...clip.shot };
  const mark = newToken();
  const prepared = await provider.prepare(request, photo, mark);
  await keepPace(context, route.provider, lease.signal);
  lease.signal.throwIfAborted();

  const send: Send = {
    ...route,
    number: (previous?.number ?? 0) + 1,
    generation: clip.generation,
    attempt: clip.attempts,
    mark,
    at: ledger.now(),
    address: provider.address,
    payer: payer.id,
    catalog: payer.catalog,
    requestHash: hashJson({ provider: route.provider, ...request }),
    reference: prepared.reference,
    outcome: "pending",
  };
  const reserved = await reserve(context, lease, { send, payer, budget, adapter: provider.version });
  if (reserved) await sendOnce(context, lease, reserved, send, prepared);
}

async function keepPace({ ledger, settings }: Context, provider: string, signal: AbortSignal): Promise<void> {
  const perSecond = settings.submitsPerSecond ?? providerRules[provider]?.submitsPerSecond;
  const waitMs = perSecond ? await ledger.run<number>("pace", provider, 1000 / perSecond) : 0;
  if (waitMs > 0) await sleep(waitMs, undefined, { signal });
}

interface Purchase {
  send: Send;
  payer: Import;
  budget: Budget;
  adapter: number;
}

/** Enters `submitting` with the price reserved, or puts the clip back and returns nothing. */
async function reserve(context: Context, lease: Lease<Clip>, { send, payer, budget, adapter }: Purchase) {
  const { ledger, settings } = context;
  const { provider, model, params, requestHash, route, amount } = send;
  const attempt = { number: send.attempt, send: send.number, route, provider, model, params, requestHash, adapter };
  const reservation = { provider, field: budgetField(payer.catalog, send.at), amount, limit: budget.limit };
  const held = lease.stored.record.lease;
  for (let from: Stored<Clip> | undefined = lease.stored; from; from = await ledger.read<Clip>(from.record.id)) {
    const clip = from.record;
    const hasNewerSend = (lastSend(clip)?.number ?? 0) >= send.number;
    if (clip.state !== "leased" || clip.lease?.token !== held?.token) return undefined;
    const now = ledger.now();
    const to = moveTo(mergeSends(ownedBy(clip, payer), [send]), "submitting", now, {
      lease: held,
      dueAt: now + settings.leaseMs,
    });
    const written = hasNewerSend
      ? "paused"
      : await record(context, [{ from, to, event: "submitting", attempt }], { reserve: reservation });
    if (written === "conflict") continue;
    if (typeof written !== "string") return written[0] as Stored<Clip>;
    await lease.advance({ event: written === "paused" ? "put_back" : "held" }, (job, clock) =>
      written === "paused"
        ? moveTo(job, "ready", clock.now)
        : moveTo(ownedBy(job, payer), "held", clock.now, { hold: "budget" }),
    );
    return undefined;
  }
  return undefined;
}
