import { createHmac, timingSafeEqual } from "node:crypto";
import { Gone, NotFound } from "../../base/errors.ts";
import { linkSecretOf } from "../../evidence/installation-files.ts";
import { jobIdIn, keyNames, readEvidence } from "../../evidence/job-files.ts";
import { readSlots } from "../../ledger/catalogs.ts";
import { isOnAir, partsOf, placeName } from "../../lifecycle/catalogs/slots.ts";
import { carryRejection, fillsSlot } from "../../lifecycle/decisions/carried-rejections.ts";
import { outputsWithdrawnBy } from "../../lifecycle/decisions/decisions.ts";
import { inputIdsOf, type Job, shownOutput } from "../../lifecycle/job.ts";
import { KINDS } from "../../lifecycle/kinds.ts";
import type { Platform } from "../../plan/platforms.ts";
import { readSlotDecisions } from "../../runtime/carried-rejections.ts";
import { type Context, clockOf } from "../../runtime/context.ts";
import { findEndedJobs } from "../../runtime/ended.ts";
import { noticeFor, readProducts } from "./slots.ts";

/** Public links carry what they name and its signature. */
async function signerOf({ storage, caches }: Context) {
  const secret = await caches.installation("link secret", () => linkSecretOf(storage));
  return (purpose: string, claim: string) =>
    createHmac("sha256", secret).update(`${purpose} ${claim}`).digest("base64url").slice(0, 22);
}

function encode(parts: string[]): string {
  return Buffer.from(parts.join("\n")).toString("base64url");
}

async function verified(context: Context, purpose: string, signature: string, claim: string): Promise<string[]> {
  const [given, expected] = [Buffer.from(signature), Buffer.from((await signerOf(context))(purpose, claim))];
  if (given.length !== expected.length || !timingSafeEqual(given, expected))
    throw new NotFound("There is nothing at this link.");
  return Buffer.from(claim, "base64url").toString().split("\n");
}

/** Gives the link of the output that a video shows, `/v/SIGNATURE/CLAIM.mp4`. It names the stored file, so its bytes never change. */
export async function videoLinker(context: Context): Promise<(job: Job) => string | null> {
  const { publicUrl } = context.settings;
  if (!publicUrl) return () => null;
  const sign = await signerOf(context);
  return (job) => {
    const output = shownOutput(job);
    if (KINDS[job.kind].isInput || !output) return null;
    const claim = encode([job.id, output.key]);
    return `${publicUrl}/v/${sign("video", claim)}/${claim}.mp4`;
  };
}

/** The storage key behind a video's link. What a person has rejected or detached is no longer served. */
export async function openVideoLink(context: Context, signature: string, claim: string): Promise<string> {
  const [id = "", key = ""] = await verified(context, "video", signature, claim);
  const live = (await context.ledger.read(id))?.record;
  if (live && shownOutput(live)?.key === key) return key;
  const video = live ?? (await findEndedJobs(context, [id]))[0]?.record;
  // Only a video that we drew is in its own folder, and only `prune` deletes one.
  if (jobIdIn(key) === id && (await context.storage.size(key)) === undefined) throw new Gone("This video was pruned.");
  if (video?.carried || (video?.state === "rejected" && video.endedBy === "input"))
    throw new NotFound("This video was withdrawn.");
  const { manifests } = await readEvidence(context.storage, id);
  const sources = Object.values(manifests.find(({ output }) => output.key === key)?.sources ?? {});
  for (const judged of new Set([id, jobIdIn(key), ...(video ? inputIdsOf(video) : [])])) {
    const withdrawn = outputsWithdrawnBy((await readEvidence(context.storage, judged)).decisions);
    if (withdrawn.some((sha256) => keyNames(key, sha256) || sources.some((source) => source.sha256 === sha256)))
      throw new NotFound("This video was withdrawn.");
  }
  if (video && !live && (await carriesRejection(context, video))) throw new NotFound("This video was withdrawn.");
  return key;
}

/** A video that has left Redis is not told of a rejection in its slot, so that is worked out here. */
async function carriesRejection(context: Context, video: Job): Promise<boolean> {
  return carryRejection(video, await readSlotDecisions(context, [video]), clockOf(context)).carried !== undefined;
}

/** Gives the link of a video's slot, `/p/SIGNATURE/CLAIM.mp4`. */
export async function slotLinker(context: Context): Promise<(job: Job) => string | null> {
  const { publicUrl } = context.settings;
  if (!publicUrl) return () => null;
  const sign = await signerOf(context);
  return (job) => {
    if (!fillsSlot(job)) return null;
    const claim = encode([job.catalog, placeName({ ...job.spec, template: job.template }), job.product]);
    return `${publicUrl}/p/${sign("slot", claim)}/${claim}.mp4`;
  };
}

/** The link of the video that a slot shows now. */
export async function openSlotLink(context: Context, signature: string, claim: string): Promise<string> {
  const [catalog = "", slot = "", product = ""] = await verified(context, "slot", signature, claim);
  const notice = await noticeFor(context, catalog);
  const products = [...(await readSlots(context.ledger, catalog, [product])).values()].map(({ record }) => record);
  const { showing } =
    (await readProducts(context, products, partsOf(slot), notice)).find((one) =>
      isOnAir(one.slot, context.ledger.now()),
    ) ?? {};
  const link = showing && "video" in showing && (await videoLinker(context))(showing.video);
  if (!link) throw new NotFound("There is no video to show for this product now.");
  return link;
}

export interface FeedName {
  catalog: string;
  platform: Platform;
  locale: string;
}

/** `/feeds/SIGNATURE/CLAIM.csv`, with a query that narrows it as the export was narrowed. */
export async function feedLink(
  context: Context,
  { catalog, platform, locale }: FeedName,
  { ratio, variant, template }: Partial<Record<"ratio" | "variant" | "template", string>>,
): Promise<string | null> {
  const { publicUrl } = context.settings;
  if (!publicUrl) return null;
  const claim = encode([catalog, platform, locale]);
  const query = new URLSearchParams({
    ...(ratio && { ratio }),
    ...(variant && { variant }),
    ...(template && { template }),
  });
  return `${publicUrl}/feeds/${(await signerOf(context))("feed", claim)}/${claim}.csv${query.size > 0 ? `?${query}` : ""}`;
}

export async function openFeedLink(context: Context, signature: string, claim: string): Promise<FeedName> {
  const [catalog = "", platform, locale = ""] = await verified(context, "feed", signature, claim);
  return { catalog, platform: platform as Platform, locale };
}
