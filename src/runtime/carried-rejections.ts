import { readEvidence } from "../evidence/job-files.ts";
import { jobBatches } from "../ledger/indexes/listings.ts";
import { keys } from "../ledger/keys.ts";
import type { Change, Stored } from "../ledger/ledger.ts";
import { isJob, type LedgerRecord } from "../ledger/records.ts";
import { videosWithSlotDecisions } from "../ledger/slot-decisions.ts";
import {
  canCarryRejection,
  carryRejection,
  fillsSlot,
  followSlotDecisions,
  type SlotDecisions,
  slotDecisionsOf,
  subjectOf,
} from "../lifecycle/decisions/carried-rejections.ts";
import type { Job, Seed } from "../lifecycle/job.ts";
import { commit } from "./advance.ts";
import { type Context, clockOf } from "./context.ts";

/** What people have decided for the slots of these jobs' products. */
export async function readSlotDecisions({ ledger, storage }: Context, jobs: Seed[]): Promise<SlotDecisions> {
  const products = new Set(jobs.filter(fillsSlot).map(({ product }) => product));
  const videos = products.size > 0 ? await videosWithSlotDecisions(ledger, [...products]) : [];
  for (const [index, video] of videos.entries()) {
    // A record of format 1 does not list its decisions.
    if (!video.decisions) videos[index] = { ...video, decisions: (await readEvidence(storage, video.id)).decisions };
  }
  return slotDecisionsOf(videos);
}

function canCarry(record: LedgerRecord): record is Job {
  return isJob(record) && canCarryRejection(record);
}

/** For changes that may set videos going. A rejection goes into the same write, so no feed ever lists such a video. */
export async function withCarriedRejections(context: Context, changes: Change[]): Promise<Change[]> {
  const decisions = await readSlotDecisions(context, changes.map(({ to }) => to).filter(canCarry));
  const clock = clockOf(context);
  return changes.map(({ to, ...rest }) => ({ ...rest, to: canCarry(to) ? carryRejection(to, decisions, clock) : to }));
}

/**
 * Brings stored videos in step with their slots' decisions. It reads again after each write, since a decision may have
 * come between the reading and the write. For that reason an import also calls it with the videos that it has written.
 */
export async function catchUpWithSlotDecisions(context: Context, records: Stored<LedgerRecord>[]): Promise<void> {
  const { ledger } = context;
  let videos = records.filter((stored): stored is Stored => canCarry(stored.record));
  for (;;) {
    const jobs = videos.map(({ record }) => record);
    const decisions = await readSlotDecisions(context, jobs);
    const clock = clockOf(context);
    const changes = videos.flatMap((from): Change[] => {
      const to = followSlotDecisions(from.record, decisions, clock);
      return to === from.record ? [] : [{ from, to, event: "followed_slot" }];
    });
    if (changes.length === 0) return;
    await commit(context, changes);
    videos = [...(await ledger.readMany(jobs.map(({ id }) => id))).values()];
  }
}

/** Passes a decision about a video on to the videos that have the same subject, and to itself. */
export async function updateSlot(context: Context, video: Job): Promise<void> {
  const subject = subjectOf(video, video.sources);
  if (!subject) return;
  for await (const batch of jobBatches(context.ledger, [keys.jobsOfProduct(video.product)])) {
    const alike = batch.filter(({ record }) => subjectOf(record, record.sources) === subject);
    await catchUpWithSlotDecisions(context, alike);
  }
}
