import pLimit from "p-limit";
import { missingFilesOf } from "../../evidence/import-files.ts";
import { forEachJobFolder, readEvidence } from "../../evidence/job-files.ts";
import { allImports } from "../../ledger/imports.ts";
import type { Stored } from "../../ledger/ledger.ts";
import { jobBatches } from "../../ledger/listings.ts";
import { inputIdsOf, type Job, type Output, type Send } from "../../lifecycle/job.ts";
import { isPassThrough } from "../../lifecycle/kinds.ts";
import type { Evidence } from "../../lifecycle/restore.ts";
import { madeNoTask, mergeSends, sendNumbered, sendsOf } from "../../lifecycle/sends.ts";
import type { Context } from "../../runtime/context.ts";
import { digestOf } from "../../runtime/store-output.ts";
import type { Auditor } from "./auditor.ts";

const AT_ONCE = 16;

/** Holds each import and job against its stored files, and each folder of evidence against the ledger. */
export async function auditStorage(context: Context, auditor: Auditor, quick: boolean): Promise<void> {
  const { ledger, storage } = context;
  for await (const record of allImports(ledger)) {
    const missing = await missingFilesOf(storage, record);
    if (missing.length > 0) auditor.mismatch(record.id, `Storage lacks ${missing.length} of its files.`);
  }
  for await (const batch of jobBatches(ledger))
    await pLimit(AT_ONCE).map(batch, (stored) => auditJob(context, auditor, stored, quick));

  await forEachJobFolder(storage, async (id, keys) => {
    if (await ledger.read(id)) return;
    if ((await readEvidence(storage, id, keys)).seed) auditor.mismatch(id, "Storage has it, and the ledger does not.");
  });
}

async function auditJob(
  context: Context,
  auditor: Auditor,
  { record: job, token }: Stored,
  quick: boolean,
): Promise<void> {
  const problems: string[] = [];
  if (job.state === "complete" && !job.output) problems.push("It is complete, and has no video.");
  if (isPassThrough(job) && job.output) {
    const clip = (await context.ledger.read(inputIdsOf(job)[0] ?? ""))?.record;
    const isCurrent = clip?.state === "complete" && clip.generation === job.sources?.clip?.generation;
    if (isCurrent && clip.output?.sha256 !== job.output.sha256) problems.push("Its video is not its clip's.");
  }
  // While a worker has it, storage is rightly a step ahead.
  if (!isPassThrough(job) && !job.lease) {
    const evidence = await readEvidence(context.storage, job.id);
    problems.push(...evidenceProblems(job, evidence));
    auditor.checked.charges += sendsOf(job).filter((send) => !madeNoTask(send)).length;
    if (job.output) {
      auditor.checked.assets++;
      problems.push(...(await outputProblems(context, job.output, quick)));
    }
  }
  if (problems.length === 0 || (await context.ledger.read(job.id))?.token !== token) return;
  for (const problem of problems) auditor.mismatch(job.id, problem);
}

function evidenceProblems(job: Job, evidence: Evidence): string[] {
  const problems: string[] = [];
  if (job.state !== "submitting" && mergeSends(job, evidence.sends) !== job) {
    problems.push("Storage knows more of its sends than the ledger does.");
  }
  if (evidence.decisions.at(-1)?.number !== job.lastDecision)
    problems.push("Storage and the ledger have different decisions about it.");
  const manifest = evidence.manifests.find(({ output }) => output.key === job.output?.key);
  if (job.output && !manifest) problems.push("Its video has no manifest.");

  const charged = sendsOf(job).filter((send) => !madeNoTask(send) && send.outcome !== "pending");
  for (const send of charged) {
    if (!evidence.sends.some(({ nonce }) => nonce === send.nonce))
      problems.push(`Send ${send.number} has no intent in storage.`);
    const isFollowed = (later: Send) => later.number > send.number && later.generation === send.generation;
    if (!send.refunded && !send.authorised && charged.some(isFollowed))
      problems.push(`Send ${send.number} may have been charged, and another followed that nobody allowed.`);
  }
  if (manifest && sendNumbered(job, manifest.send)?.task !== manifest.task)
    problems.push("Its video is not from its own task.");
  return problems;
}

async function outputProblems({ storage }: Context, { key, bytes, sha256 }: Output, quick: boolean): Promise<string[]> {
  const size = await storage.size(key);
  if (size === undefined) return [`${key} is missing.`];
  if (size !== bytes) return [`${key} has ${size} bytes, not ${bytes}.`];
  return quick || (await digestOf(await storage.open(key))).sha256 === sha256
    ? []
    : [`${key} does not match its checksum.`];
}
