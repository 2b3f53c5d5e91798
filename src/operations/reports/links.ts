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
import { recordsIn } from "../records.ts";
import { noticeFor, readProducts } from "./slots.ts";

const WITHDRAWN = "This video was withdrawn.";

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

type Linker = (job: Job) => string | null;

const LINK_PATHS = { video: "v", slot: "p" };

/** `partsFor` gives what a job's link names, where it has one. Without a public address, no job has. */
async function linker(
  context: Context,
  purpose: "video" | "slot",
  partsFor: (job: Job) => string[] | undefined,
): Promise<Linker> {
  const { publicUrl } = context.settings;
  if (!publicUrl) return () => null;
  const sign = await signerOf(context);
  return (job) => {
    const parts = partsFor(job);
    if (!parts) return null;
    const claim = encode(parts);
    return `${publicUrl}/${LINK_PATHS[purpose]}/${sign(purpose, claim)}/${claim}.mp4`;
  };
}

/** Gives the link of the output that a video shows, `/v/SIGNATURE/CLAIM.mp4`. It names the stored file, so its bytes never change. */
export function videoLinker(context: Context): Promise<Linker> {
  return linker(context, "video", (job) => {
    const output = shownOutput(job);
    return output && !KINDS[job.kind].isInput ? [job.id, output.key] : undefined;
  });
}

/** The storage key behind a video's link. What a person has rejected or detached is no longer served. */
export async function openVideoLink(context: Context, signature: string, claim: string): Promise<string> {
  const [id = "", key = ""] = await verified(context, "video", signature, claim);
  const live = (await context.ledger.read(id))?.record;
  if (live && shownOutput(live)?.key === key) return key;
  const video = live ?? (await findEndedJobs(context, [id]))[0]?.record;
  // Only a video that we drew is in its own folder, and only `prune` deletes one.
  if (jobIdIn(key) === id && (await context.storage.size(key)) === undefined) throw new Gone("This video was pruned.");
  if (await isWithdrawn(context, id, key, video)) throw new NotFound(WITHDRAWN);
  if (video && !live && (await carriesRejection(context, video))) throw new NotFound(WITHDRAWN);
  return key;
}

/** Whether a decision about the video, or about what it is made from, has taken this file back. */
async function isWithdrawn({ storage }: Context, id: string, key: string, video: Job | undefined): Promise<boolean> {
  if (video?.carried || (video?.state === "rejected" && video.endedBy === "input")) return true;
  const { manifests } = await readEvidence(storage, id);
  const sources = Object.values(manifests.find(({ output }) => output.key === key)?.sources ?? {});
  const isInFile = (sha256: string) => keyNames(key, sha256) || sources.some((source) => source.sha256 === sha256);
  for (const judged of new Set([id, jobIdIn(key), ...(video ? inputIdsOf(video) : [])]))
    if (outputsWithdrawnBy((await readEvidence(storage, judged)).decisions).some(isInFile)) return true;
  return false;
}

/** A video that has left Redis is not told of a rejection in its slot, so that is worked out here. */
async function carriesRejection(context: Context, video: Job): Promise<boolean> {
  return carryRejection(video, await readSlotDecisions(context, [video]), clockOf(context)).carried !== undefined;
}

/** Gives the link of a video's slot, `/p/SIGNATURE/CLAIM.mp4`. */
export function slotLinker(context: Context): Promise<Linker> {
  return linker(context, "slot", (job) =>
    fillsSlot(job) ? [job.catalog, placeName({ ...job.spec, template: job.template }), job.product] : undefined,
  );
}

/** The link of the video that a slot shows now. */
export async function openSlotLink(context: Context, signature: string, claim: string): Promise<string> {
  const [catalog = "", slot = "", product = ""] = await verified(context, "slot", signature, claim);
  const notice = await noticeFor(context, catalog);
  const products = recordsIn(await readSlots(context.ledger, catalog, [product]));
  const slots = await readProducts(context, products, partsOf(slot), notice);
  const showing = slots.find((one) => isOnAir(one.slot, context.ledger.now()))?.showing;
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
