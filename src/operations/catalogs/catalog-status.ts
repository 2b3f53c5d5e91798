import { counted } from "../../base/counted.ts";
import { formatDuration } from "../../base/duration.ts";
import { allCatalogs, findSource } from "../../ledger/catalogs.ts";
import { sizeOf } from "../../ledger/indexes/reading.ts";
import { keys } from "../../ledger/keys.ts";
import type { CatalogRecord } from "../../lifecycle/catalogs/catalog.ts";
import { isFailing, type Source } from "../../lifecycle/catalogs/source.ts";
import { PLATFORMS } from "../../plan/platforms.ts";
import type { Context } from "../../runtime/context.ts";
import { paidIn } from "../reports/kinds.ts";
import { feedLink } from "../reports/links.ts";
import { slotsOf } from "../reports/slots.ts";
import { type CatalogView, type ImportView, isoTime } from "../views.ts";
import { catalogNamed } from "./find-import.ts";
import { getImport } from "./import-status.ts";

function waitingIn({ counts, paid, stale, finding_counts, settled }: ImportView): string[] {
  const findings = Object.entries(finding_counts).filter(([action]) => action !== "note" && action !== "stop_import");
  const states = (["dead", "needs_attention", ...(settled ? (["review", "held"] as const) : [])] as const).map(
    (state) => [state, paidIn({ paid }, state) || (counts[state] ?? 0)] as const,
  );
  return [
    ...(stale > 0 ? [`${counted(stale, "job")}: stale.`] : []),
    ...findings.map(([action, count]) => `${counted(count, "finding")}: ${action}.`),
    ...states.flatMap(([state, jobs]) => (jobs > 0 ? `${counted(jobs, "job")}: ${state}.` : [])),
  ];
}

function sourceView(source: Source | undefined) {
  return {
    source: source?.address ?? null,
    every: source ? formatDuration(source.everyMs) : null,
    last_fetch: source?.fetchedAt ? isoTime(source.fetchedAt) : null,
    next_fetch: source ? isoTime(source.dueAt) : null,
    failures: source?.failures ?? 0,
  };
}

/** A catalog's source, its plan's choices, and the lasting link of each feed. It costs the same at any size. */
export async function outlineOf(context: Context, name: string) {
  const [{ choices }, stored] = await Promise.all([catalogNamed(context, name), findSource(context.ledger, name)]);
  const feeds = choices.locale.flatMap((locale) =>
    PLATFORMS.map(async (platform) => ({
      platform,
      locale,
      url: await feedLink(context, { catalog: name, platform, locale }, {}),
    })),
  );
  return { ...sourceView(stored?.record), problem: stored?.record.problem, choices, feeds: await Promise.all(feeds) };
}

/** It reads every slot, to say how many show a video. */
export async function catalogView(context: Context, { catalog: name }: CatalogRecord): Promise<CatalogView> {
  const { ledger } = context;
  const [stored, status, products] = await Promise.all([
    findSource(ledger, name),
    getImport(context, name),
    sizeOf(ledger, keys.productsOf(name)),
  ]);
  const source = stored?.record;
  let shown = 0;
  for await (const slots of slotsOf(context, name)) shown += slots.filter(({ showing }) => "video" in showing).length;
  return {
    name,
    import: status.id,
    ...sourceView(source),
    products,
    videos_shown: shown,
    held_removals: status.held_removals,
    needs_person: status.needs_person,
    problems: [
      ...(source?.problem && !isFailing(source) ? [source.problem] : []),
      ...status.problems,
      ...waitingIn(status),
    ],
  };
}

export async function listCatalogs(context: Context): Promise<CatalogView[]> {
  const views: CatalogView[] = [];
  for (const catalog of await allCatalogs(context.ledger)) views.push(await catalogView(context, catalog));
  return views;
}
