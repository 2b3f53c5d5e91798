import { Conflict, Refusal } from "../../base/errors.ts";
import { hashJson } from "../../base/hash.ts";
import { type Draft, startOf, storeDraft } from "../../evidence/drafts.ts";
import { latestImport } from "../../ledger/imports.ts";
import { checkpoint } from "../../maintenance/rebuild.ts";
import { parsePlan } from "../../plan/plan.ts";
import type { Context } from "../../runtime/context.ts";
import { setupOfCatalog } from "../catalogs/find-import.ts";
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

/** What has happened to the catalog since the draft was begun, and would be undone by importing it. */
export async function undoneBy(context: Context, draft: Draft, catalog: string): Promise<string[]> {
  const latest = await latestImport(context.ledger, catalog);
  if (!latest) return [];
  const isNewer =
    draft.fileOf?.catalog === catalog ? latest.id !== draft.fileOf.import : !draft.url && latest.at > startOf(draft.id);
  const { planText } = await setupOfCatalog(context, catalog);
  const isSameCatalog = draft.planBefore && parsePlan(draft.planBefore).catalog === catalog;
  const undone: string[] = [];
  if (isNewer && latest.file.sha256 !== draft.catalog.sha256)
    undone.push(
      `The catalog has had a newer file, ${latest.file.name}. This one puts its own prices and products back.`,
    );
  if (isSameCatalog && planText !== draft.planBefore)
    undone.push(
      "The catalog's plan has been changed since this draft was begun. This one takes its place, with its own budget and approval.",
    );
  return undone;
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
  await storeDraft(context.storage, {
    ...draft,
    planBefore: draft.planBefore && draft.plan,
    imported: view.id as string,
  });
  return view.id as string;
}
