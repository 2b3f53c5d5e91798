import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { NotFound } from "../../base/errors.ts";
import { firstStored } from "../../evidence/documents.ts";
import { readEvidence } from "../../evidence/job-files.ts";
import type { Job, Video } from "../../lifecycle/job.ts";
import type { Platform } from "../../plan/platforms.ts";
import { type Context, perContext } from "../../runtime/context.ts";

/* Public links carry what they name and its signature. The secret is in storage, so they outlast tokens and Redis. */
const SECRET_KEY = "links/secret.json";

const secrets = perContext((): { secret?: string } => ({}));

async function signerOf(context: Context) {
  const known = secrets(context);
  known.secret ??= (
    await firstStored(context.storage, SECRET_KEY, { secret: randomBytes(32).toString("base64url") })
  ).secret;
  const { secret } = known;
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

/** Gives a complete video's link, `/v/SIGNATURE/CLAIM.mp4`. It names the stored file, so its bytes never change. */
export async function videoLinker(context: Context): Promise<(job: Job) => string | null> {
  const { publicUrl } = context.settings;
  if (!publicUrl) return () => null;
  const sign = await signerOf(context);
  return ({ kind, id, state, asset }) => {
    if (kind !== "video" || state !== "complete" || !asset) return null;
    const claim = encode([id, asset.key]);
    return `${publicUrl}/v/${sign("video", claim)}/${claim}.mp4`;
  };
}

/** The storage key behind a video's link. What a person has rejected is no longer served. */
export async function openVideoLink(context: Context, signature: string, claim: string): Promise<string> {
  const [id = "", key = ""] = await verified(context, "video", signature, claim);
  const video = (await context.ledger.read<Video>(id))?.record;
  if (video?.state === "complete" && video.asset?.key === key) return key;
  for (const judged of [id, key.split("/")[2] ?? id, video?.clip ?? id]) {
    const { decisions } = await readEvidence(context.storage, judged);
    // A key holds its own checksum, and the start of its clip's.
    const isRejected = decisions.some(
      ({ action, asset }) => action === "reject" && asset && key.includes(asset.slice(0, 16)),
    );
    if (isRejected) throw new NotFound("This video was withdrawn.");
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
