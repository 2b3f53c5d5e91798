import { counted } from "../../../base/counted.ts";
import { formatUsd } from "../../../base/money.ts";
import type { Choices } from "../../../lifecycle/catalogs/catalog.ts";
import { outlineOf } from "../../../operations/catalogs/catalog-status.ts";
import type { ImportView } from "../../../operations/views.ts";
import { PLATFORMS } from "../../../plan/platforms.ts";
import type { Page } from "../layout.tsx";
import { Ago, Heading, Panel, PostButton, Said, Select, StateBadge, Table, Warnings } from "../parts/basics.tsx";
import { StateCounts } from "../parts/progress.tsx";
import { Changes, Summary } from "../parts/summary.tsx";
import { ImportStatus, ProductLink } from "../parts/tables.tsx";
import type { Visit } from "../visit.ts";
import { address, catalogPath, importPath, leftOutIn } from "../words.ts";
import { findingsPanel } from "./findings.tsx";
import { NextSteps } from "./import-steps.tsx";

function Blocked({ view }: { view: ImportView }) {
  return (
    <Panel title="What videos wait for" aside={<a href={address("/jobs", { import: view.id })}>All jobs</a>}>
      <Table
        rows={view.blocked}
        columns={[
          {
            name: "Product",
            cell: ({ clip, ...product }) => <ProductLink job={{ id: clip, ...product }} />,
          },
          { name: "State", cell: ({ state }) => <StateBadge state={state} /> },
          { name: "Reason", kind: "prose", cell: ({ reason }) => <Said>{reason}</Said> },
          { name: "Holds up", kind: "number", cell: ({ videos }) => counted(videos.length, "video") },
        ]}
      />
    </Panel>
  );
}

export function Export({ name, choices }: { name: string; choices: Choices }) {
  const path = importPath(name);
  const named = (values: readonly string[]) => Object.fromEntries(values.map((value) => [value, value]));
  const narrowing = Object.entries({ ratio: "Shape", template: "Template", variant: "Variant" } as const);
  return (
    <Panel title="Export">
      <div class="buttons lead">
        <a class="button" href={`${path}/export?format=zip`}>
          Download videos as zip
        </a>
        <a href={`${path}/export`}>Download results as CSV</a>
      </div>
      <form class="inline lead" action={`${path}/feed`}>
        <Select label="Ad feed" name="format" value={PLATFORMS[0]} options={named(PLATFORMS)} />
        {choices.locale.length > 1 && (
          <Select label="Language" name="locale" value={choices.locale[0]} options={named(choices.locale)} />
        )}
        {narrowing.map(([field, label]) => {
          const values = choices[field as keyof Choices];
          return values.length > 1 && <Select label={label} name={field} options={{ "": "any", ...named(values) }} />;
        })}
        <button type="submit">Build feed</button>
      </form>
    </Panel>
  );
}

/** The form for a corrected file starts as this one was sent, so that a partial import does not become a whole one. */
function Rejected({ view: { id, catalog, partial, sample }, mayChange }: { view: ImportView; mayChange: boolean }) {
  return (
    <div class="callout bad stack">
      <p>This file cannot be imported as it is, and nothing was started.</p>
      {mayChange && (
        <div class="buttons">
          <a class="button" href={address("/imports/new", { from: catalog, partial, sample })}>
            Import a corrected file…
          </a>
          <PostButton to={`/imports/${id}/draft`}>Correct a column or the plan…</PostButton>
        </div>
      )}
    </div>
  );
}

export async function importPage(visit: Visit, id: string): Promise<Page> {
  const view = await visit.service.getImport(id);
  const { status, phase, catalog } = view;
  const mayCreate = visit.caller.can("create");
  const mayExport = mayCreate && status !== "rejected" && phase !== "validating";
  const body = (
    <>
      <Heading
        title={
          <>
            <a href={catalogPath(catalog)}>{catalog}</a> <ImportStatus of={view} />
          </>
        }
        about={
          <>
            {view.file.name}, sent by {view.sender} <Ago at={view.created_at} />
          </>
        }
      >
        {view.counts.complete && (
          <a class="button" href={address("/review", { import: id, show: "complete" })}>
            Watch videos
          </a>
        )}
        {status === "superseded" && mayCreate && (
          <a class="button" href={`/imports/${id}/revert`}>
            Go back to this…
          </a>
        )}
        {status === "live" && mayCreate && (
          <a class="button danger" href={`/imports/${id}/cancel`}>
            Cancel import…
          </a>
        )}
      </Heading>
      {status === "live" && <NextSteps view={view} visit={visit} name={id} />}
      {status === "rejected" ? (
        <Rejected view={view} mayChange={mayCreate} />
      ) : (
        <div class="columns">
          <Panel title="Progress" aside={<a href={address("/jobs", { import: id })}>All jobs</a>}>
            {phase === "validating" && <p class="lead muted">Rows and images are being checked.</p>}
            <StateCounts counts={view.counts} paid={view.paid} importId={id} leftOut={leftOutIn(view)} />
          </Panel>
          <div>
            <Summary view={view} />
            {mayExport && <Export name={id} choices={(await outlineOf(visit.context, catalog)).choices} />}
          </div>
        </div>
      )}
      {await findingsPanel(visit, view, id)}
      {view.changes.length > 0 && <Changes view={view} />}
      {view.blocked.length > 0 && <Blocked view={view} />}
    </>
  );
  const refreshSeconds = !view.settled || view.problems.length > Number(view.held_removals > 0) ? 2 : undefined;
  return { title: `Import of ${catalog}`, section: "/imports", refreshSeconds, body };
}

/** `view` is the dry run of going back to the import `id`. */
export function revertPage(id: string, view: ImportView): Page {
  const body = (
    <>
      <Heading
        title={`Import this file and plan of ${view.catalog} again?`}
        about={`That would cost an estimated ${formatUsd(view.cost.estimated)}.`}
      >
        <PostButton to={`/imports/${id}/revert`} look="primary">
          Import it again
        </PostButton>
        <a href={`/imports/${id}`}>Go back</a>
      </Heading>
      <Warnings messages={view.warnings} />
      <Summary view={view} />
      {view.changes.length > 0 && <Changes view={view} />}
    </>
  );
  return { title: "Revert", section: "/imports", body };
}

export function cancelImportPage({ id, catalog, cost }: ImportView): Page {
  const body = (
    <div class="panel medium stack">
      <h1>Cancel this import of {catalog}?</h1>
      <p>
        What is not yet paid for stops. What is paid for, {formatUsd(cost.spent)} so far, is still collected, and
        complete videos stay. Importing the file again brings the rest back.
      </p>
      <div class="buttons">
        <PostButton to={`/imports/${id}/cancel`} look="danger">
          Cancel the import
        </PostButton>
        <a href={`/imports/${id}`}>Go back</a>
      </div>
    </div>
  );
  return { title: "Cancel import", section: "/imports", body };
}
