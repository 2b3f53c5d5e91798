import { sha256 } from "../base/hash.ts";
import { FINDING_ACTIONS, type Finding } from "../catalog/product.ts";
import { type Report, type Setup, type Snapshot, survivingSnapshots } from "../evidence/import-files.ts";
import { baselineOf } from "../ledger/imports.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { holdsSample, type Import } from "../lifecycle/import.ts";
import type { Job } from "../lifecycle/job.ts";
import { wasWithdrawn } from "../lifecycle/ownership.ts";
import { isPaidFor, sendsOf } from "../lifecycle/sends.ts";
import { priceKey } from "../plan/identity.ts";
import type { WantedClip, WantedVideo } from "../plan/wanted.ts";
import { priceBook } from "../purchase/prices.ts";
import type { Context } from "../runtime/context.ts";
import { pricedRoutes } from "./seeds.ts";

const FIRST_FINDINGS = 20;

/** The products that a sample takes, in this order. The last sample's come second, so the same command buys no more. */
const SAMPLE_ORDER = ["changed", "sampledBefore", "unmade"] as const;

/** 52 bits of a hash as a number: a million of them fit in memory where the texts would not. */
function brief(hex: string): number {
  return Number.parseInt(hex.slice(-13), 16);
}

/** The place that a video fills, whatever is in it. */
export function slotOf({ product, template, locale, ratio, variant }: Omit<WantedVideo, "kind">): number {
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

/** Holds an import's snapshots against what the catalog had before, prices the difference, and chooses the sample. */
export async function reportOn(
  { ledger, storage }: Context,
  subject: Pick<Import, "id" | "catalog" | "sequence" | "partial" | "chunks" | "sample">,
  setup: Setup,
  chunks: AsyncIterable<Snapshot[]>,
): Promise<Report> {
  const baselines = await baselineOf(ledger, subject.catalog, subject.sequence);
  const earlier = new Map<number, number>();
  for (const baseline of baselines) {
    for await (const snapshots of survivingSnapshots(storage, baseline)) {
      for (const { videos } of snapshots) for (const video of videos) earlier.set(slotOf(video), brief(video.id));
    }
  }
  // Only these can have left videos unmade, so only after them is each video's job read.
  const unfinished = baselines.filter((baseline) => holdsSample(baseline) || baseline.standing === "cancelled");

  const diff = { new: 0, changed: 0, unchanged: 0, removed: 0 };
  const findings = [...setup.findings];
  const estimate = estimator(ledger, subject.id, setup);
  const candidates = { changed: [] as string[], sampledBefore: [] as string[], unmade: [] as string[] };
  let slotsKept = 0;
  for await (const snapshots of chunks) {
    await estimate.add(snapshots.flatMap((snapshot) => snapshot.clips));
    const ids = unfinished.length > 0 ? snapshots.flatMap(({ videos }) => videos.map(({ id }) => id)) : [];
    const jobs = await ledger.readMany(ids);
    for (const { product, videos, findings: found } of snapshots) {
      findings.push(...found);
      const is = { changed: false, sampledBefore: false, unmade: false };
      for (const video of videos) {
        const [before, job] = [earlier.get(slotOf(video)), jobs.get(video.id)?.record];
        const isSame = before === brief(video.id);
        const isUnmade = isSame && job !== undefined && (job.hold === "sample" || wasWithdrawn(job));
        diff[before === undefined || isUnmade ? "new" : isSame ? "unchanged" : "changed"]++;
        slotsKept += Number(before !== undefined);
        is.changed ||= !isSame;
        is.unmade ||= isUnmade;
        is.sampledBefore ||= job !== undefined && unfinished.some((baseline) => isInSample(job, baseline));
      }
      const rank = SAMPLE_ORDER.find((name) => is[name]);
      if (rank && candidates[rank].length < (subject.sample ?? 0)) candidates[rank].push(product.id);
    }
  }
  if (!subject.partial) diff.removed = earlier.size - slotsKept;
  const videos = diff.new + diff.changed + diff.unchanged;
  return {
    summary: { chunks: subject.chunks, videos, diff, ...estimate.result(), ...summariseFindings(findings) },
    findings: byRow(findings),
    sample: SAMPLE_ORDER.flatMap((name) => candidates[name]).slice(0, subject.sample ?? 0),
  };
}

function isInSample(job: Job, of: Import): boolean {
  return holdsSample(of) && job.imports.includes(of.id) && !job.outsideSample?.includes(of.id);
}

/** Counts an import's distinct clips, and adds up the prices of those that it would buy. */
function estimator(ledger: Ledger, importId: string, { prices }: Setup) {
  const reported = priceBook(ledger);
  const seen = new Set<number>();
  let estimated = 0;
  const willBuy = (job: Job | undefined) =>
    !job ||
    sendsOf(job).some((send) => send.payer === importId) ||
    !(isPaidFor(job) || job.endedBy === "person" || job.state === "dead" || job.output);
  return {
    async add(wanted: WantedClip[]) {
      const clips = wanted.filter(({ id }) => !seen.has(brief(id)) && seen.add(brief(id)));
      const known = await ledger.readMany(clips.map(({ id }) => id));
      for (const clip of clips) {
        const [route] = willBuy(known.get(clip.id)?.record) ? pricedRoutes(clip, prices) : [];
        if (route) estimated += await reported.amountFor(priceKey(route, clip.shot), route);
      }
    },
    result: () => ({ clips: seen.size, estimated }),
  };
}
