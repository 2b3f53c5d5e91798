import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { readEndedJob } from "../../evidence/ended.ts";
import { missingFilesOf } from "../../evidence/import-files.ts";
import { jobFolderIds, readEvidence } from "../../evidence/job-files.ts";
import { lostSnapshotsOf } from "../../imports/knowledge.ts";
import { allCatalogs, slotBatches } from "../../ledger/catalogs.ts";
import { allImports } from "../../ledger/imports.ts";
import { jobBatches } from "../../ledger/indexes/listings.ts";
import type { Stored } from "../../ledger/ledger.ts";
import type { ProductSlots } from "../../lifecycle/catalogs/slots.ts";
import { inputIdsOf, type Job, type Output, type Send } from "../../lifecycle/job.ts";
import { isPassThrough } from "../../lifecycle/kinds.ts";
import type { Evidence } from "../../lifecycle/restore.ts";
import { madeNoTask, mergeSends, sendNumbered, sendsOf } from "../../lifecycle/sends.ts";
import type { Context } from "../../runtime/context.ts";
import { isBehindItsEvidence } from "../../runtime/ended.ts";
import { digestOf } from "../../runtime/store-output.ts";
import { recordsIn } from "../records.ts";
import type { Auditor } from "./auditor.ts";

const AT_ONCE = 16;

/** Holds each import and job against its stored files, and each folder of evidence against the ledger. */
export async function auditStorage(context: Context, auditor: Auditor, quick: boolean): Promise<void> {
  const { ledger, storage } = context;
  for await (const record of allImports(ledger)) {
    const missing = record.recovered ? [] : await missingFilesOf(storage, record);
    if (missing.length > 0) auditor.mismatch(record.id, `Storage lacks ${missing.length} of its files.`);
  }
  for (const catalog of await allCatalogs(ledger)) {
    const lost = await lostSnapshotsOf(context, catalog);
    if (lost > 0)
      auditor.mismatch(catalog.catalog, `Storage lacks ${lost} of the files that its slots were filled from.`);
    await auditSlots(context, auditor, catalog.catalog);
  }
  for await (const batch of jobBatches(ledger))
    await pLimit(AT_ONCE).map(batch, (stored) => auditJob(context, auditor, stored, quick));

  for await (const ids of jobFolderIds(storage)) {
    // The replay has named those that cannot be read.
    const unreadable = new Set<string>();
    const inRedis = await ledger.readEach(ids, (id) => unreadable.add(id));
    await pLimit(AT_ONCE).map(
      ids.filter((id) => !inRedis.has(id) && !unreadable.has(id)),
      (id) => auditEndedJob(context, auditor, id, quick),
    );
  }
}

/** Each slot's videos must be in the ledger, and know that the catalog has them. */
async function auditSlots({ ledger }: Context, auditor: Auditor, catalog: string): Promise<void> {
  for await (const products of slotBatches(ledger, catalog)) {
    const usesOf = ({ slots }: ProductSlots) =>
      slots.flatMap(({ video, use = "wanted", standIn }) => [
        { video, use },
        ...(standIn ? [{ video: standIn.video, use: "kept" as const }] : []),
      ]);
    const jobs = await ledger.readEach(products.flatMap(usesOf).map(({ video }) => video));
    for (const product of products) {
      const stray = usesOf(product).find(
        ({ video, use }) => !jobs.get(video)?.record.uses?.some((one) => one[1] === use),
      );
      if (stray && isDeepStrictEqual((await ledger.read<ProductSlots>(product.id))?.record, product))
        auditor.mismatch(
          stray.video,
          `A slot of ${product.product} has it as ${stray.use}, and its record does not say so.`,
        );
    }
  }
}

async function auditEndedJob(context: Context, auditor: Auditor, id: string, quick: boolean): Promise<void> {
  const { ledger, storage } = context;
  const ended = await readEndedJob(storage, id);
  const problems: string[] = [];
  if (!ended && (await readEvidence(storage, id)).seed) problems.push("Storage has it, and the ledger does not.");
  if (ended && (await isBehindItsEvidence(context, ended)))
    problems.push("Storage knows more of it than it did when it left Redis.");
  // A render may be in the middle of being pruned.
  if (ended?.record.purchase && ended.record.output) {
    auditor.checked.assets++;
    problems.push(...(await outputProblems(context, ended.record.output, quick)));
  }
  auditor.checked.charges += ended ? chargeableSends(ended.record).length : 0;
  if (problems.length > 0 && !(await ledger.read(id))) for (const problem of problems) auditor.mismatch(id, problem);
}

async function auditJob(
  context: Context,
  auditor: Auditor,
  { record: job, token }: Stored,
  quick: boolean,
): Promise<void> {
  const problems: string[] = [];
  if (job.state === "complete" && !job.output) problems.push("It is complete, and has no output.");
  if (isPassThrough(job) && job.output) {
    const [clip] = recordsIn(await context.ledger.readEach(inputIdsOf(job).slice(0, 1)));
    const isCurrent = clip?.state === "complete" && clip.generation === job.sources?.clip?.generation;
    if (isCurrent && clip.output?.sha256 !== job.output.sha256) problems.push("Its video is not its clip's.");
  }
  // While a worker has it, storage is rightly a step ahead.
  if (!isPassThrough(job) && !job.lease) {
    const evidence = await readEvidence(context.storage, job.id);
    problems.push(...evidenceProblems(job, evidence));
    auditor.checked.charges += chargeableSends(job).length;
    if (job.output) {
      auditor.checked.assets++;
      problems.push(...(await outputProblems(context, job.output, quick)));
    }
  }
  if (problems.length === 0 || (await context.ledger.read(job.id))?.token !== token) return;
  for (const problem of problems) auditor.mismatch(job.id, problem);
}

function chargeableSends(job: Job): Send[] {
  return sendsOf(job).filter((send) => !madeNoTask(send));
}

function evidenceProblems(job: Job, evidence: Evidence): string[] {
  const problems: string[] = [];
  if (job.state !== "submitting" && mergeSends(job, evidence.sends) !== job) {
    problems.push("Storage knows more of its sends than the ledger does.");
  }
  if (evidence.decisions.at(-1)?.number !== job.lastDecision)
    problems.push("Storage and the ledger have different decisions about it.");
  const manifest = evidence.manifests.find(({ output }) => output.key === job.output?.key);
  const isEdited = evidence.decisions.some(({ edited }) => edited && edited.key === job.output?.key);
  if (job.output && !manifest && !isEdited) problems.push("Its output has no manifest.");

  const charged = chargeableSends(job).filter(({ outcome }) => outcome !== "pending");
  for (const send of charged) {
    if (!evidence.sends.some(({ nonce }) => nonce === send.nonce))
      problems.push(`Send ${send.number} has no intent in storage.`);
    const isFollowed = (later: Send) => later.number > send.number && later.generation === send.generation;
    if (!send.refunded && !send.authorised && charged.some(isFollowed))
      problems.push(`Send ${send.number} may have been charged, and another followed that nobody allowed.`);
  }
  if (manifest && sendNumbered(job, manifest.send)?.task !== manifest.task)
    problems.push("Its output is not from its own task.");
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
