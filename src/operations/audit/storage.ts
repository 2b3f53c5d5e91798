import pLimit from "p-limit";
import { forEachJobFolder, readEvidence } from "../../evidence/job-files.ts";
import type { Stored } from "../../ledger/ledger.ts";
import type { Asset, Clip, Job, Send } from "../../lifecycle/job.ts";
import type { Evidence } from "../../lifecycle/restore.ts";
import { mergeSends, neverCharged } from "../../lifecycle/sends.ts";
import type { Context } from "../../runtime/context.ts";
import { digestOf } from "../../runtime/store-output.ts";
import { findJobs } from "../jobs/find-jobs.ts";
import type { Auditor } from "./auditor.ts";

const AT_ONCE = 16;

/** Holds each job against its evidence and its stored video, and each folder of evidence against the ledger. */
export async function auditStorage(context: Context, auditor: Auditor, quick: boolean): Promise<void> {
  let cursor: string | undefined;
  do {
    const page = await findJobs(context, { awaiting_approval: false }, cursor, 500);
    await pLimit(AT_ONCE).map(page.found, (stored) => auditJob(context, auditor, stored, quick));
    cursor = page.cursor;
  } while (cursor);

  await forEachJobFolder(context.storage, async (id, keys) => {
    if (await context.ledger.read(id)) return;
    if ((await readEvidence(context.storage, id, keys)).seed)
      auditor.mismatch(id, "Storage has it, and the ledger does not.");
  });
}

async function auditJob(
  context: Context,
  auditor: Auditor,
  { record: job, token }: Stored,
  quick: boolean,
): Promise<void> {
  const isItsClip = job.kind === "video" && !job.captions;
  const problems: string[] = [];
  if (job.state === "complete" && !job.asset) problems.push("It is complete, and has no video.");
  if (isItsClip && job.asset) {
    const clip = (await context.ledger.read<Clip>(job.clip ?? ""))?.record;
    const isCurrent = clip?.generation === job.source?.generation;
    if (isCurrent && clip?.asset?.sha256 !== job.asset.sha256) problems.push("Its video is not its clip's.");
  }
  // While a worker has it, storage is rightly a step ahead.
  if (!isItsClip && !job.lease) {
    const evidence = await readEvidence(context.storage, job.id);
    problems.push(...evidenceProblems(job, evidence));
    if (job.kind === "clip") auditor.checked.charges += job.sends?.filter((send) => !neverCharged(send)).length ?? 0;
    if (job.asset) {
      auditor.checked.assets++;
      problems.push(...(await assetProblems(context, job.asset, quick)));
    }
  }
  if (problems.length === 0 || (await context.ledger.read(job.id))?.token !== token) return;
  for (const problem of problems) auditor.mismatch(job.id, problem);
}

function evidenceProblems(job: Job, evidence: Evidence): string[] {
  const problems: string[] = [];
  if (job.kind === "clip" && job.state !== "submitting" && mergeSends(job, evidence.sends) !== job) {
    problems.push("Storage knows more of its sends than the ledger does.");
  }
  if (evidence.decisions.length !== (job.decisions ?? 0))
    problems.push("Storage and the ledger have different decisions about it.");
  const manifest = evidence.manifests.find(({ asset }) => asset.key === job.asset?.key);
  if (job.asset && !manifest) problems.push("Its video has no manifest.");
  if (job.kind === "video") return problems;

  const charged = (job.sends ?? []).filter((send) => !neverCharged(send) && send.outcome !== "pending");
  for (const send of charged) {
    if (!evidence.sends.some(({ mark }) => mark === send.mark))
      problems.push(`Send ${send.number} has no intent in storage.`);
    const isFollowed = (later: Send) => later.number > send.number && later.generation === send.generation;
    if (!send.refunded && !send.authorised && charged.some(isFollowed))
      problems.push(`Send ${send.number} may have been charged, and another followed that nobody allowed.`);
  }
  if (manifest && job.sends?.find(({ number }) => number === manifest.send)?.task !== manifest.task)
    problems.push("Its video is not from its own task.");
  return problems;
}

async function assetProblems({ storage }: Context, { key, bytes, sha256 }: Asset, quick: boolean): Promise<string[]> {
  const size = await storage.size(key);
  if (size === undefined) return [`${key} is missing.`];
  if (size !== bytes) return [`${key} has ${size} bytes, not ${bytes}.`];
  return quick || (await digestOf(await storage.open(key))).sha256 === sha256
    ? []
    : [`${key} does not match its checksum.`];
}
