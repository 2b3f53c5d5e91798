import { randomBytes } from "node:crypto";
import { NotFound } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import type { Storage } from "../storage/storage.ts";
import { readDocument, toDocument } from "./documents.ts";

/* An import that somebody is putting together in the console. It is no evidence, and is deleted after a week. */

const KEPT_MS = 7 * 86_400_000;
const TIME_DIGITS = 11;
const GONE = "This draft is gone. Drafts are kept for a week.";

export interface DraftFile {
  name: string;
  sha256: string;
}

export interface Draft {
  id: string;
  catalog: DraftFile;
  /** Where that was fetched from. It may hold secrets. */
  url?: string;
  /** Set while that is the file of this catalog, and not one that was sent for the draft. */
  fileOf?: { catalog: string; import: string };
  plan: string;
  /** The plan that its catalog had when the draft was begun, or last imported. */
  planBefore?: string;
  translations?: DraftFile;
  /** Photos, styles and brand files. */
  assets: DraftFile[];
  encoding?: string;
  images_base?: string;
  partial?: boolean;
  sample?: string;
  every?: string;
  /** The import that it became. */
  imported?: string;
}

/** It starts with its time, so that old ones are found without reading them. */
export function newDraftId(now: number): string {
  return `d-${Math.round(now).toString(16).padStart(TIME_DIGITS, "0")}${randomBytes(8).toString("hex")}`;
}

export function startOf(id: string): number {
  return Number.parseInt(id.slice(2, 2 + TIME_DIGITS), 16);
}

export function draftKey(id: string, name: string): string {
  return `drafts/${id}/${name}`;
}

export function storeDraft(storage: Storage, draft: Draft): Promise<void> {
  return storage.put(draftKey(draft.id, "draft.json"), toDocument("draft", draft));
}

export async function readDraft(storage: Storage, id: string): Promise<Draft> {
  const draft =
    /^d-[0-9a-f]{27}$/.test(id) && (await readDocument<Draft>(storage, "draft", draftKey(id, "draft.json")));
  if (!draft) throw new NotFound(GONE);
  return draft;
}

export async function keepDraftFile(storage: Storage, id: string, name: string, bytes: Buffer): Promise<DraftFile> {
  const file = { name, sha256: sha256(bytes) };
  await storage.put(draftKey(id, file.sha256), bytes);
  return file;
}

export async function readDraftFile(storage: Storage, id: string, file: DraftFile): Promise<Buffer> {
  const bytes = await storage.read(draftKey(id, file.sha256));
  if (!bytes) throw new NotFound(GONE);
  return bytes;
}

export async function removeOldDrafts(storage: Storage, now: number): Promise<void> {
  for await (const folder of storage.folders("drafts")) {
    if (startOf(folder.slice("drafts/".length)) + KEPT_MS < now)
      for await (const key of storage.list(folder)) await storage.remove(key, { andFolder: true });
  }
}
