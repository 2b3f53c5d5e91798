import type { Decision } from "../lifecycle/decisions.ts";
import { type Job, type Seed, type Send, type Source, seedOf } from "../lifecycle/job.ts";
import type { Evidence, Manifest } from "../lifecycle/restore.ts";
import type { Storage } from "../storage/storage.ts";
import { parseStored, toStored } from "./documents.ts";

/*
 * Storage's side of a job, in one folder. Files are created once and never changed.
 *   send-N.intent.json                      takes the number N; the request may leave only after this
 *   send-N.accepted|refused|failed.json     receipts
 *   decision-N.json                         what a person or the policy decided
 *   gen-N….manifest.json, ….passed.json     commits an output; saves reviewing it again
 *   gen-N…-SHA256.mp4, .jpg                 the output and its poster
 */
const JOBS_FOLDER = "jobs";
const FOLDERS_AT_ONCE = 32;

const RECEIPTS = ["accepted", "refused", "failed"] as const;

type Take = { generation: number; source?: Source };
type Receipt = Pick<Send, "mark" | "outcome" | "task" | "fault" | "refunded" | "cost">;

function folderOf(id: string): string {
  return `${JOBS_FOLDER}/${id.slice(2, 4)}/${id}`;
}

function takeOf(id: string, { generation, source }: Take): string {
  const clip = source ? `-clip-${source.generation}-${source.sha256.slice(0, 16)}` : "";
  return `${folderOf(id)}/gen-${generation}${clip}`;
}

export function outputKey(job: Job, sha256: string, extension: "mp4" | "jpg"): string {
  return `${takeOf(job.id, job)}-${sha256}.${extension}`;
}

/** False when the number is taken, and then nothing may be sent. A `void` send takes it so that no worker can. */
export function createIntent(storage: Storage, job: Job, send: Send, beforeCommit?: () => Promise<void>) {
  const key = `${folderOf(job.id)}/send-${send.number}.intent.json`;
  return storage.create(key, toStored({ seed: seedOf(job), send }), { beforeCommit });
}

function receiptKey(id: string, send: Send): string {
  return `${folderOf(id)}/send-${send.number}.${send.outcome}.json`;
}

export async function addReceipt(storage: Storage, id: string, send: Send): Promise<void> {
  const { mark, outcome, task, fault, refunded, cost } = send;
  await storage.create(
    receiptKey(id, send),
    toStored({ mark, outcome, task, fault, refunded, cost } satisfies Receipt),
  );
}

/** Writes the receipt of a send that the ledger knows the end of, if storage missed it. */
export async function ensureReceipt(storage: Storage, id: string, send: Send): Promise<void> {
  const hasReceipt = RECEIPTS.some((outcome) => outcome === send.outcome);
  if (hasReceipt && (await storage.size(receiptKey(id, send))) === undefined) await addReceipt(storage, id, send);
}

/** False when another decision took its number first. */
export function createDecision(storage: Storage, job: Job, decision: Decision): Promise<boolean> {
  return storage.create(
    `${folderOf(job.id)}/decision-${decision.number}.json`,
    toStored({ seed: seedOf(job), decision }),
  );
}

export async function readManifest(storage: Storage, job: Job): Promise<Manifest | undefined> {
  const bytes = await storage.read(`${takeOf(job.id, job)}.manifest.json`);
  return bytes && parseStored<{ manifest: Manifest }>(bytes).manifest;
}

/** Returns the manifest that stands: this one, or the one that was there first. */
export async function commitManifest(storage: Storage, job: Job, manifest: Manifest): Promise<Manifest> {
  const created = await storage.create(
    `${takeOf(job.id, job)}.manifest.json`,
    toStored({ seed: seedOf(job), manifest }),
  );
  return created ? manifest : ((await readManifest(storage, job)) as Manifest);
}

export function notePassed(storage: Storage, job: Job, passed: Manifest["passed"]): Promise<void> {
  return storage.put(`${takeOf(job.id, job)}.passed.json`, toStored({ passed }), { durable: false });
}

/** `listed` saves listing the job's folder, for a caller that already has. */
export async function readEvidence(storage: Storage, id: string, listed?: string[]): Promise<Evidence> {
  const keys = listed ?? [];
  if (!listed) for await (const key of storage.list(folderOf(id))) keys.push(key);
  const files = new Map<
    string,
    { seed?: Seed; send?: Send; manifest?: Manifest; decision?: Decision } & Receipt & Pick<Manifest, "passed">
  >();
  for (const key of keys.filter((name) => name.endsWith(".json"))) {
    const bytes = await storage.read(key);
    // Only a `passed` note can be empty: it is not synced.
    if (bytes?.length) files.set(key, parseStored(bytes));
  }

  const evidence: Evidence = { sends: [], manifests: [], decisions: [] };
  let newest: number[] = [];
  for (const [key, { seed, send, manifest, decision }] of files) {
    // The newest names the import whose policies govern the job now.
    const age = [
      (manifest ?? send ?? decision)?.generation ?? 0,
      manifest ? 2 : send ? 1 : 0,
      send?.number ?? manifest?.attempt ?? 0,
    ];
    if (seed && (age.map((part, index) => part - (newest[index] ?? 0)).find(Boolean) ?? 0) >= 0)
      [evidence.seed, newest] = [seed, age];
    if (decision) evidence.decisions.push(decision);
    if (manifest)
      evidence.manifests.push({ ...manifest, passed: files.get(key.replace(".manifest.", ".passed."))?.passed });
    if (!send) continue;
    let known: Send = send.outcome === "void" ? send : { ...send, outcome: "unknown", fault: NO_RECEIPT };
    for (const outcome of RECEIPTS) {
      const receipt = files.get(key.replace(".intent.", `.${outcome}.`));
      if (receipt?.mark !== send.mark) continue;
      known = {
        ...send,
        outcome,
        task: receipt.task,
        fault: receipt.fault,
        refunded: receipt.refunded,
        cost: receipt.cost,
      };
    }
    evidence.sends.push(known);
  }
  evidence.sends.sort((a, b) => a.number - b.number);
  evidence.decisions.sort((a, b) => a.number - b.number);
  return evidence;
}

const NO_RECEIPT = {
  class: "unknown_submit",
  message: "The request may have left, and no reply was recorded.",
} as const;

/** Visits every job that storage has a folder for, with its keys, several at a time. */
export async function forEachJobFolder(
  storage: Storage,
  visit: (id: string, keys: string[]) => Promise<void>,
): Promise<void> {
  const folders = new Map<string, string[]>();
  const visitAll = async () => {
    await Promise.all([...folders].map(([id, keys]) => visit(id, keys)));
    folders.clear();
  };
  for await (const key of storage.list(JOBS_FOLDER)) {
    const id = key.split("/")[2] ?? "";
    if (!folders.has(id) && folders.size === FOLDERS_AT_ONCE) await visitAll();
    folders.set(id, [...(folders.get(id) ?? []), key]);
  }
  await visitAll();
}
