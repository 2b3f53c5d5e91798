import { counted } from "../../../base/counted.ts";
import { messageOf, Refusal, Unreachable } from "../../../base/errors.ts";
import { formatUsd } from "../../../base/money.ts";
import type { Draft } from "../../../evidence/drafts.ts";
import { outlineOf } from "../../../operations/catalogs/catalog-status.ts";
import { withNewestFile } from "../../../operations/drafts/drafts.ts";
import { basisOf, dryRunDraft, undoneBy } from "../../../operations/drafts/import-draft.ts";
import type { ImportView } from "../../../operations/views.ts";
import { Hidden, Panel, Select, Warnings } from "../parts/basics.tsx";
import { Findings } from "../parts/findings.tsx";
import { Changes, Summary } from "../parts/summary.tsx";
import type { Visit } from "../visit.ts";
import { price } from "../words.ts";
import { SCHEDULES, stillFollows } from "./start.tsx";
import { Problem, pathOfStep, problemIn, stepPage, stepsNamedIn } from "./step.tsx";

const SAMPLE = 3;

function whatItDoes({ catalog, previous, partial }: ImportView): string {
  if (!previous) return `It makes the new catalog ${catalog}.`;
  return partial
    ? `It adds to the catalog ${catalog}, and removes nothing.`
    : `It replaces the file and plan of the catalog ${catalog}.`;
}

function Confirmation({
  draft,
  view,
  basis,
  undone,
}: {
  draft: Draft;
  view: ImportView;
  basis: string;
  undone: string[];
}) {
  const { products, cost, by_kind } = view;
  const each = Object.values(by_kind).map(({ count, cost }) => (cost ?? 0) / count);
  const startsSmall = Boolean(draft.sample) || !view.previous;
  return (
    <Panel title="Go ahead">
      <form class="stack lead" method="post" action={pathOfStep(draft, "import")}>
        <Hidden fields={{ basis }} />
        {undone.length > 0 && (
          <label class="check callout bad">
            <input type="checkbox" required />
            Undo what has come since
            <small>{undone.join(" ")}</small>
          </label>
        )}
        {draft.url && !draft.partial && (
          <Select
            label="Fetch it again"
            name="every"
            value={draft.every}
            options={SCHEDULES}
            hint="The catalog then follows the shop by itself, within its budget."
          />
        )}
        {products > 1 && (
          <div class="inline">
            <label>
              Products in the sample
              <input
                type="number"
                name="sample"
                min="1"
                value={draft.sample ?? Math.min(SAMPLE, products - 1)}
                required
              />
            </label>
            <button type="submit" name="scope" value="sample" class={startsSmall ? "primary" : undefined}>
              Make a sample
            </button>
          </div>
        )}
        <div class="buttons">
          <button type="submit" class={startsSmall && products > 1 ? undefined : "primary"}>
            Import all {counted(products, "product")} · {price(cost.estimated)}
          </button>
        </div>
        {products > 1 && (
          <small>
            {cost.estimated > 0 &&
              `A sample buys only its own products' share, at up to ${formatUsd(Math.max(0, ...each))} a purchase. `}
            After a sample, the rest waits until you release it.
          </small>
        )}
      </form>
    </Panel>
  );
}

async function dryRun(visit: Visit, stored: Draft) {
  const { context, caller } = visit;
  const draft = await withNewestFile(context, stored);
  // First, so that an import which comes during the dry run is noticed.
  const basis = await basisOf(context, draft);
  const view = await dryRunDraft(context, caller.name, draft);
  const undone = await undoneBy(context, draft, view.catalog);
  const { source } =
    view.previous && !draft.fileOf && !draft.every ? await outlineOf(context, view.catalog) : { source: null };
  const hasNoVideos = view.diff.new + view.diff.changed + view.diff.unchanged === 0;
  const findings = view.findings.length > 0 && (
    <Findings
      findings={view.findings}
      all={pathOfStep(draft, "findings.csv")}
      photosTo={draft.images_base ? undefined : pathOfStep(draft, "photo")}
    />
  );
  if (view.status === "rejected" || (hasNoVideos && !view.previous))
    return (
      <>
        <Problem
          draft={draft}
          message={
            view.status === "rejected"
              ? "This file cannot be imported as it is. Correct a column, or choose a corrected file."
              : "No product would get a video. The findings say why. Add the photos, or correct a column."
          }
          steps={["file"]}
        />
        {findings}
      </>
    );
  return (
    <>
      <p class="callout busy">
        Nothing was started. Importing would cost an estimated <b>{formatUsd(view.cost.estimated)}</b>.{" "}
        {whatItDoes(view)}
      </p>
      <Warnings messages={[...view.problems, ...view.warnings, ...(source ? [stillFollows(source)] : [])]} />
      <div class="columns">
        <Summary view={view} />
        <Confirmation draft={draft} view={view} basis={basis} undone={undone} />
      </div>
      {findings}
      {view.changes.length > 0 && <Changes view={view} />}
    </>
  );
}

export async function priceStep(visit: Visit, draft: Draft) {
  if (problemIn(draft)) return stepPage(draft, "price", null);
  if (draft.imported) {
    const done = (
      <p class="callout good">
        This draft <a href={`/imports/${draft.imported}`}>has been imported</a>. Change it to import it again.
      </p>
    );
    return stepPage(draft, "price", done);
  }
  const content = await dryRun(visit, draft).catch((error) => {
    if (!(error instanceof Refusal || error instanceof Unreachable)) throw error;
    return <Problem draft={draft} message={messageOf(error)} steps={stepsNamedIn(messageOf(error))} />;
  });
  return stepPage(draft, "price", content);
}
