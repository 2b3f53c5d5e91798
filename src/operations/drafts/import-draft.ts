import { Conflict, Refusal } from "../../base/errors.ts";
import { hashJson } from "../../base/hash.ts";
import { type Draft, storeDraft } from "../../evidence/drafts.ts";
import { latestImport } from "../../ledger/imports.ts";
import { checkpoint } from "../../maintenance/rebuild.ts";
import { parsePlan } from "../../plan/plan.ts";
import type { Context } from "../../runtime/context.ts";
import { startFollowing } from "../catalogs/follow.ts";
import { localService } from "../local-service.ts";
import { followOptions, parseRequest } from "../requests.ts";
import type { ImportView } from "../views.ts";
import { submissionOf } from "./drafts.ts";

/** Names all that a dry run's answer rests on: the draft, and its catalog's last import. */
export async function basisOf({ ledger }: Context, { sample, every, imported, ...draft }: Draft): Promise<string> {
  const latest = await latestImport(ledger, parsePlan(draft.plan).catalog);
  return hashJson([draft, latest?.sameAs ?? latest?.id ?? ""]).slice(0, 16);
}

/** A dry run is of the whole file, whatever the sample. */
export async function dryRunDraft(context: Context, by: string, draft: Draft): Promise<ImportView> {
  const { encoding, images_base, partial } = draft;
  const options = { encoding, images_base, partial, dry_run: true };
  return localService(context, by).importCatalog(await submissionOf(context, draft), options);
}

/** Imports the copy on the server, and returns the import's id. With `basis`, only as a dry run has shown it. */
export async function importDraft(context: Context, by: string, draft: Draft, basis?: string): Promise<string> {
  if (draft.imported) return draft.imported;
  const { encoding, images_base, partial, sample, url } = draft;
  const every = url && draft.every && parseRequest(followOptions, { every: draft.every }).every;
  if (draft.every && !url) throw new Refusal("Only an address can be followed, not a file.");
  if (every && partial) throw new Refusal("A catalog that is followed is imported whole. Take the tick off Partial.");
  if (basis && basis !== (await basisOf(context, draft)))
    throw new Conflict(
      "The draft or its catalog has changed since that dry run, so nothing was imported. Here is a new one.",
    );
  const submission = await submissionOf(context, draft);
  const view = await localService(context, by).importCatalog(submission, { encoding, images_base, partial, sample });
  if (every && view.status !== "rejected") {
    await startFollowing(context, by, view, { url, every });
    await checkpoint(context);
  }
  await storeDraft(context.storage, { ...draft, imported: view.id as string });
  return view.id as string;
}
