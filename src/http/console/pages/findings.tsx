import { counted } from "../../../base/counted.ts";
import { hashJson } from "../../../base/hash.ts";
import { formatUsd } from "../../../base/money.ts";
import { hasPhotoBase } from "../../../operations/catalogs/findings.ts";
import type { Service } from "../../../operations/service.ts";
import type { FindingView, ImportView } from "../../../operations/views.ts";
import type { Page } from "../layout.tsx";
import { Empty, Heading, Hidden, Pager, Select } from "../parts/basics.tsx";
import { FINDINGS_A_PAGE, Findings, FindingsTable } from "../parts/findings.tsx";
import type { Visit } from "../visit.ts";
import { FINDING_WORDS, figure, importPath, price } from "../words.ts";

export type Amendment = "accept" | "retry";

const AMENDED: Record<Amendment, FindingView["action"][]> = {
  accept: ["copy_review", "price_review"],
  retry: ["image_review"],
};

/** What the caller may do about the findings of an import, or of the catalog that `name` names. */
async function remediesFor({ context, caller }: Visit, view: ImportView, name: string) {
  if (view.status !== "live" || view.phase !== "done" || !caller.can("create")) return {};
  const arePathsFiles = view.finding_counts.image_review && !(await hasPhotoBase(context, name));
  return { amends: importPath(name), photosTo: arePathsFiles ? `${importPath(name)}/draft/photo` : undefined };
}

/** The first findings, for the page of an import or a catalog. */
export async function findingsPanel(visit: Visit, view: ImportView, name: string) {
  if (view.findings.length === 0) return null;
  const remedies = await remediesFor(visit, view, name);
  const all = `${importPath(name)}/findings`;
  return <Findings findings={view.findings} counts={view.finding_counts} all={all} {...remedies} />;
}

export async function findingsPage(visit: Visit, name: string): Promise<Page> {
  const { service, query } = visit;
  const [view, all] = await Promise.all([service.getImport(name), service.listFindings(name)]);
  const findings = all.filter(({ action }) => action === (query.action ?? action));
  const start = Number(query.cursor) || 0;
  const [end, path] = [start + FINDINGS_A_PAGE, `${importPath(name)}/findings`];
  const effects = Object.fromEntries(Object.entries(FINDING_WORDS).map(([action, { effect }]) => [action, effect]));
  const body = (
    <>
      <Heading title={`${counted(findings.length, "finding")} in ${view.catalog}`} about={view.file.name}>
        <a href={`${path}.csv`}>Download all as CSV</a>
        <a href={importPath(name)}>Go back</a>
      </Heading>
      <form class="inline" action={path}>
        <Select label="Effect" name="action" value={query.action} options={{ "": "any", ...effects }} />
        <button type="submit">Filter</button>
      </form>
      <div class="panel">
        {findings.length > start ? (
          <FindingsTable findings={findings.slice(start, end)} {...(await remediesFor(visit, view, name))} />
        ) : (
          <Empty>There are none.</Empty>
        )}
      </div>
      <Pager path={path} visit={visit} next={end < findings.length ? String(end) : null} />
    </>
  );
  return { title: "Findings", section: "/imports", body };
}

/** The products that one page accepts or retries, and their findings. `digest` shows whether those have changed since. */
export async function chosenFor(service: Service, name: string, how: Amendment, product: string | undefined) {
  const all = (await service.listFindings(name)).filter(({ action }) => action !== "note");
  const waiting = product ? [product] : all.flatMap((one) => (AMENDED[how].includes(one.action) && one.product) || []);
  const products = [...new Set(waiting)];
  const shown = new Set<string | undefined>(products.slice(0, FINDINGS_A_PAGE));
  const findings = all.filter((finding) => shown.has(finding.product));
  return {
    products: products.slice(0, FINDINGS_A_PAGE),
    more: products.length - shown.size,
    findings,
    digest: hashJson(findings),
  };
}

/** Shows all that would be accepted or retried, and its price. */
export async function amendPage({ service, query }: Visit, name: string, how: Amendment): Promise<Page> {
  const { products, more, findings, digest } = await chosenFor(service, name, how, query.product);
  const verb = how === "accept" ? "Accept" : "Retry";
  const request = { products, dry_run: true };
  const view =
    findings.length > 0 && (await (how === "accept" ? service.acceptCopy : service.retryImages)(name, request));
  const title = view ? `${verb} ${counted(products.length, "product")}` : `Nothing to ${how}`;
  const cost = view ? view.cost.estimated : 0;
  const failing = (how === "retry" && view && view.finding_counts.image_review) || 0;
  const body = (
    <>
      <Heading
        title={view ? `${title}?` : title}
        about={more > 0 && `${figure(more)} more wait. They are shown once these are dealt with.`}
      />
      {view && (
        <>
          <p class={`callout ${cost > 0 ? "warn" : "good"}`}>
            That makes {counted(view.diff.new + view.diff.changed, "video")}
            {cost > 0 ? (
              <>
                , and costs an estimated <b>{formatUsd(cost)}</b>.
              </>
            ) : (
              ", free."
            )}
          </p>
          {failing > 0 && (
            <p class="callout warn">{counted(failing, "photo")} still cannot be used, and will be left out.</p>
          )}
          <div class="panel">
            <FindingsTable findings={findings} />
          </div>
        </>
      )}
      <form class="buttons" method="post" action={`${importPath(name)}/${how}`}>
        <Hidden fields={{ product: query.product, digest, max_cost: cost }} />
        {view && failing < products.length && (
          <button type="submit" class="primary">
            {title} · {price(cost)}
          </button>
        )}
        <a href={importPath(name)}>Go back</a>
      </form>
    </>
  );
  return { title, section: "/imports", body };
}
