import { createHmac, timingSafeEqual } from "node:crypto";
import { NotFound } from "../../base/errors.ts";
import { linkSecretOf } from "../../evidence/installation-files.ts";
import { jobIdIn, keyNames, readEvidence } from "../../evidence/job-files.ts";
import { outputWithdrawnBy } from "../../lifecycle/decisions.ts";
import { inputIdsOf, type Job, shownOutput } from "../../lifecycle/job.ts";
import { KINDS } from "../../lifecycle/kinds.ts";
import type { Platform } from "../../plan/platforms.ts";
import type { Context } from "../../runtime/context.ts";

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
  const video = (await context.ledger.read(id))?.record;
  if (video && shownOutput(video)?.key === key) return key;
  if (video?.carried) throw new NotFound("This video was withdrawn.");
  for (const judged of new Set([id, jobIdIn(key), ...(video ? inputIdsOf(video) : [])])) {
    const withdrawn = (await readEvidence(context.storage, judged)).decisions.flatMap(
      (one) => outputWithdrawnBy(one) ?? [],
    );
    if (withdrawn.some((sha256) => keyNames(key, sha256))) throw new NotFound("This video was withdrawn.");
  }
  return key;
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
