import { hashJson, nameKey } from "../base/hash.ts";
import { type Decision, type Job, type Seed, type Send, seedOf } from "../lifecycle/job.ts";
import type { ChatReply } from "../lifecycle/replies.ts";
import type { Evidence, Manifest } from "../lifecycle/restore.ts";
import type { Storage } from "../storage/storage.ts";
import { type DocumentType, parseDocument, readDocument, toDocument } from "./documents.ts";

/*
 * Storage's side of a job, in one folder. Files are created once and never changed. `prune` alone deletes: free outputs.
 *   send-N.intent.json                      takes the number N; the request may leave only after this
 *   send-N.reply-NONCE                      a reply that carries its result, which no provider can give again
 *   send-N.accepted|refused|failed….json    receipts
 *   decision-N.json                         what a person or the policy decided
 *   gen-N….manifest.json, ….passed.json     commits an output; saves reviewing it again
 *   gen-N…-SHA256.EXTENSION                 the output and its poster
 */
const JOBS_FOLDER = "jobs";

const NO_RECEIPT = {
  class: "unknown_submit",
  message: "The request may have left, and no reply was recorded.",
} as const;

type Receipt = Pick<Send, "nonce" | "outcome" | "task" | "fault" | "refunded" | "cost">;

function folderOf(id: string): string {
  return `${JOBS_FOLDER}/${id.slice(2, 4)}/${id}`;
}

/** The id of the job whose folder holds the key. */
export function jobIdIn(key: string): string {
  return key.split("/")[2] ?? "";
}

/** What the keys of the job's present output start with. */
function outputStem({ id, generation, purchase, sources = {} }: Job): string {
  // A generation of a paid job has one output, whatever becomes of its inputs.
  const { clip, ...others } = purchase ? {} : sources;
  const versions = Object.entries(others).map(([name, from]) => [name, from.generation, from.sha256]);
  const parts = [
    `${folderOf(id)}/gen-${generation}`,
    clip && `clip-${clip.generation}-${clip.sha256.slice(0, 16)}`,
    versions.length > 0 && `from-${hashJson(versions.sort()).slice(0, 16)}`,
  ];
  return parts.filter(Boolean).join("-");
}

export function outputKey(job: Job, sha256: string, extension: string): string {
  return `${outputStem(job)}-${sha256}.${extension}`;
}

/** Whether the key is that of this output, or of a video that has it as its clip. */
export function keyNames(key: string, sha256: string): boolean {
  return key.includes(sha256.slice(0, 16));
}

/** False when the number is taken, and then nothing may be sent. A `void` send takes it so that no worker can. */
export function createIntent(storage: Storage, job: Job, send: Send, beforeCommit?: () => Promise<void>) {
  const key = `${folderOf(job.id)}/send-${send.number}.intent.json`;
  return storage.create(key, toDocument("intent", { seed: seedOf(job), send }), { beforeCommit });
}

/** What stands for the task of a send whose reply is its result. */
export function replyName({ nonce }: Pick<Send, "nonce">): string {
  return `reply-${nonce}`;
}

export async function storeReply(storage: Storage, id: string, send: Send, result: Buffer | ChatReply): Promise<void> {
  await storage.create(replyKey(id, send), Buffer.isBuffer(result) ? result : toDocument("reply", result));
}

export function replyKey(id: string, send: Send): string {
  return `${folderOf(id)}/send-${send.number}.${replyName(send)}`;
}

function receiptKey(id: string, { number, outcome, task, attached, detached }: Send): string {
  // A send whose task a person has named can have receipts about several tasks.
  const about = task && (attached || detached) ? `-${nameKey(task)}` : "";
  return `${folderOf(id)}/send-${number}.${outcome}${about}.json`;
}

/** An attached task has the person's decision in place of a receipt, since the provider gave none. */
function needsReceipt({ outcome, attached }: Send): boolean {
  return outcome === "refused" || outcome === "failed" || (outcome === "accepted" && !attached);
}

/** Stores how the send ended, where that is known. */
export async function addReceipt(storage: Storage, id: string, send: Send): Promise<void> {
  if (!needsReceipt(send)) return;
  const { nonce, outcome, task, fault, refunded, cost } = send;
  const receipt: Receipt = { nonce, outcome, task, fault, refunded, cost };
  await storage.create(receiptKey(id, send), toDocument("receipt", receipt));
}

/** Like `addReceipt`, for a receipt that is most likely there. */
export async function ensureReceipt(storage: Storage, id: string, send: Send): Promise<void> {
  if (needsReceipt(send) && (await storage.size(receiptKey(id, send))) === undefined)
    await addReceipt(storage, id, send);
}

/** False when another decision took its number first. */
export function createDecision(storage: Storage, job: Job, { effect, ...decision }: Decision): Promise<boolean> {
  const key = `${folderOf(job.id)}/decision-${decision.number}.json`;
  return storage.create(key, toDocument("decision", { seed: seedOf(job), decision }));
}

export async function readManifest(storage: Storage, job: Job): Promise<Manifest | undefined> {
  const key = `${outputStem(job)}.manifest.json`;
  return (await readDocument<{ manifest: Manifest }>(storage, "manifest", key))?.manifest;
}

/** Returns the manifest that stands: this one, or the one that was there first. */
export async function commitManifest(storage: Storage, job: Job, manifest: Manifest): Promise<Manifest> {
  const bytes = toDocument("manifest", { seed: seedOf(job), manifest });
  const created = await storage.create(`${outputStem(job)}.manifest.json`, bytes);
  return created ? manifest : ((await readManifest(storage, job)) as Manifest);
}

export function notePassed(storage: Storage, job: Job, passed: Manifest["passed"]): Promise<void> {
  return storage.put(`${outputStem(job)}.passed.json`, toDocument("passed", { passed }), { durable: false });
}

export async function readEvidence(storage: Storage, id: string): Promise<Evidence> {
  const keys: string[] = [];
  for await (const key of storage.list(folderOf(id))) keys.push(key);
  keys.sort();
  async function read<T>(type: DocumentType, name: RegExp): Promise<Map<string, T>> {
    const files = new Map<string, T>();
    for (const key of keys.filter((candidate) => name.test(candidate))) {
      const bytes = await storage.read(key);
      // Only a `passed` note can be empty: it is not synced.
      if (bytes?.length) files.set(key, parseDocument(type, bytes));
    }
    return files;
  }
  const intents = [...(await read<{ seed: Seed; send: Send }>("intent", /\.intent\.json$/)).values()];
  const receipts = [...(await read<Receipt>("receipt", /\.(accepted|refused|failed)[^.]*\.json$/)).values()];
  const decided = [...(await read<{ seed: Seed; decision: Decision }>("decision", /decision-\d+\.json$/)).values()];
  const passed = await read<Pick<Manifest, "passed">>("passed", /\.passed\.json$/);
  const committed = [...(await read<{ seed: Seed; manifest: Manifest }>("manifest", /\.manifest\.json$/))].map(
    ([key, { seed, manifest }]) => ({
      seed,
      manifest: { ...manifest, passed: passed.get(key.replace(".manifest.", ".passed."))?.passed },
    }),
  );
  decided.sort((a, b) => a.decision.number - b.decision.number);
  intents.sort((a, b) => a.send.number - b.send.number);
  committed.sort((a, b) => a.manifest.attempt - b.manifest.attempt);

  // The newest seed names the import whose policies govern the job now. Within a generation, this order is by age.
  const oldestFirst = [
    ...decided.map(({ seed, decision }) => ({ seed, generation: decision.generation })),
    ...intents.map(({ seed, send }) => ({ seed, generation: send.generation })),
    ...committed.map(({ seed, manifest }) => ({ seed, generation: manifest.generation })),
  ].sort((a, b) => a.generation - b.generation);
  const manifests = committed.map(({ manifest }) => manifest);
  return {
    seed: oldestFirst.at(-1)?.seed,
    sends: intents.flatMap(({ send }) => reportsOf(send, receipts, manifests, keys.includes(replyKey(id, send)))),
    manifests,
    decisions: decided.map(({ decision }) => decision),
  };
}

function reportsOf(send: Send, receipts: Receipt[], manifests: Manifest[], hasReply: boolean): Send[] {
  if (send.outcome === "void") return [send];
  return [
    { ...send, outcome: "unknown", fault: NO_RECEIPT },
    ...receipts.filter(({ nonce }) => nonce === send.nonce).map((receipt) => ({ ...send, ...receipt })),
    // A stored reply or a manifest proves that its send was accepted, even where the receipt was never written.
    ...(hasReply ? [{ ...send, outcome: "accepted" as const, task: replyName(send) }] : []),
    ...manifests
      .filter((manifest) => manifest.send === send.number)
      .map(({ task, cost }): Send => ({ ...send, outcome: "accepted", task, cost })),
  ];
}

/** The ids of the jobs that storage has a folder for, without a look into any. */
export async function* jobFolderIds(storage: Storage): AsyncGenerator<string[]> {
  for await (const group of storage.folders(JOBS_FOLDER)) {
    const ids: string[] = [];
    for await (const folder of storage.folders(group)) ids.push(jobIdIn(folder));
    yield ids;
  }
}

/** The files of a job's outputs, their manifests first: without one, nothing takes the others for finished. */
export async function outputKeysOf(storage: Storage, id: string): Promise<string[]> {
  const keys: string[] = [];
  for await (const key of storage.list(folderOf(id))) if (key.startsWith(`${folderOf(id)}/gen-`)) keys.push(key);
  return keys.sort((a, b) => Number(b.endsWith(".manifest.json")) - Number(a.endsWith(".manifest.json")));
}
