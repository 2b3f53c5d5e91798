import { sha256 } from "../base/hash.ts";
import { FINDING_ACTIONS, type Finding } from "../catalog/product.ts";
import type { Report, Setup, Snapshot } from "../evidence/import-files.ts";
import { survivingSnapshots } from "../evidence/surviving-snapshots.ts";
import { baselineOf } from "../ledger/imports.ts";
import type { Import } from "../lifecycle/import.ts";
import type { Clip } from "../lifecycle/job.ts";
import { isPaidFor } from "../lifecycle/sends.ts";
import type { WantedVideo } from "../plan/wanted.ts";
import type { Context } from "../runtime/context.ts";
import { pricedRoutes } from "./prices.ts";

const FIRST_FINDINGS = 20;

/** 52 bits of a hash as a number: a million of them fit in memory where the texts would not. */
function brief(hex: string): number {
  return Number.parseInt(hex.slice(-13), 16);
}

/** The place that a video fills, whatever is in it. */
export function slotOf({ product, template, locale, ratio, variant }: WantedVideo): number {
  return brief(sha256(JSON.stringify([product, template, locale, ratio, variant])));
}

export function byRow(findings: Finding[]): Finding[] {
  return findings.sort((a, b) => (a.row ?? 0) - (b.row ?? 0));
}

export function summariseFindings(findings: Finding[]): Pick<Report["summary"], "findings" | "firstFindings"> {
  const counts: Report["summary"]["findings"] = {};
  for (const { action } of findings) counts[action] = (counts[action] ?? 0) + 1;
  const gravestFirst = findings.toSorted(
    (a, b) => FINDING_ACTIONS.indexOf(a.action) - FINDING_ACTIONS.indexOf(b.action),
  );
  return { findings: counts, firstFindings: byRow(gravestFirst.slice(0, FIRST_FINDINGS)) };
}

/** Holds an import's snapshots against what the catalog had before, and prices the difference. */
export async function reportOn(
  { ledger, storage }: Context,
  subject: Pick<Import, "id" | "catalog" | "sequence" | "partial" | "chunks">,
  setup: Setup,
  chunks: AsyncIterable<Snapshot[]>,
): Promise<Report> {
  const earlier = new Map<number, number>();
  for (const baseline of await baselineOf(ledger, subject.catalog, subject.sequence)) {
    for await (const snapshots of survivingSnapshots(storage, baseline)) {
      for (const { videos } of snapshots) for (const video of videos) earlier.set(slotOf(video), brief(video.id));
    }
  }

  const willBuy = (clip: Clip | undefined) =>
    !clip ||
    clip.sends?.some((send) => send.payer === subject.id) ||
    !(isPaidFor(clip) || clip.endedBy === "person" || clip.state === "dead");
  const diff = { new: 0, changed: 0, unchanged: 0, removed: 0 };
  const findings = [...setup.findings];
  const clipsSeen = new Set<number>();
  let estimated = 0;
  for await (const snapshots of chunks) {
    const clips = snapshots
      .flatMap((snapshot) => snapshot.clips)
      .filter(({ id }) => !clipsSeen.has(brief(id)) && clipsSeen.add(brief(id)));
    const known = await ledger.readMany<Clip>(clips.map(({ id }) => id));
    for (const clip of clips)
      if (willBuy(known.get(clip.id)?.record)) estimated += pricedRoutes(clip, setup.prices)[0]?.amount ?? 0;
    for (const snapshot of snapshots) {
      findings.push(...snapshot.findings);
      for (const video of snapshot.videos) {
        const before = earlier.get(slotOf(video));
        diff[before === undefined ? "new" : before === brief(video.id) ? "unchanged" : "changed"]++;
      }
    }
  }
  if (!subject.partial) diff.removed = earlier.size - diff.changed - diff.unchanged;
  const videos = diff.new + diff.changed + diff.unchanged;
  return {
    summary: { chunks: subject.chunks, videos, clips: clipsSeen.size, diff, estimated, ...summariseFindings(findings) },
    findings: byRow(findings),
  };
}
