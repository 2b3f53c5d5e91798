import { counted } from "../../../base/counted.ts";
import { formatUsd } from "../../../base/money.ts";
import { describeChange } from "../../../operations/reports/change-words.ts";
import { describeBasket } from "../../../operations/reports/kinds.ts";
import type { FindingView, ImportView } from "../../../operations/views.ts";
import { PLATFORMS } from "../../../plan/platforms.ts";
import { RATIOS } from "../../../plan/wanted.ts";
import type { Page } from "../layout.tsx";
import { Ago, Badge, Choice, Facts, Heading, IdLink, Panel, PostButton, StateBadge, Table } from "../parts/basics.tsx";
import { StateCounts } from "../parts/progress.tsx";
import { Standing } from "../parts/tables.tsx";
import type { Visit } from "../visit.ts";
import { address, figure, spaced, sum, type Tone } from "../words.ts";
import { NextSteps } from "./import-steps.tsx";

/** A dry run comes with all its findings. */
const FINDINGS_SHOWN = 200;

const FINDING_TONES: Record<FindingView["action"], Tone> = {
  stop_import: "bad",
  skip_row: "bad",
  copy_review: "warn",
  skip_locale: "warn",
  skip_template: "warn",
  image_review: "warn",
  price_review: "warn",
  caption_review: "warn",
  note: "off",
};

function Findings({ view, mayAmend }: { view: ImportView; mayAmend: boolean }) {
  const all = sum(view.finding_counts);
  const stopsFirst = (finding: FindingView) => Number(finding.action !== "stop_import");
  const shown = view.findings.toSorted((a, b) => stopsFirst(a) - stopsFirst(b)).slice(0, FINDINGS_SHOWN);
  const remedy = ({ action, row }: FindingView) =>
    mayAmend && row && (action === "copy_review" || action === "price_review" || action === "image_review") ? (
      <PostButton to={`/imports/${view.id}/${action === "image_review" ? "retry" : "accept"}`} fields={{ row }}>
        {action === "image_review" ? "Retry" : "Accept"}
        <span class="unseen"> row {row}</span>
      </PostButton>
    ) : null;
  return (
    <Panel
      title={counted(all, "finding")}
      aside={view.id && <a href={`/imports/${view.id}/findings.csv`}>Download all as CSV</a>}
    >
      <p class="lead muted buttons">
        {Object.entries(view.finding_counts).map(([action, count]) => (
          <Badge tone={FINDING_TONES[action as FindingView["action"]]}>
            {spaced(action)}: {figure(count)}
          </Badge>
        ))}
        {all > shown.length && `${shown.length} are shown.`}
      </p>
      <Table
        rows={shown}
        columns={[
          { name: "Row", cell: ({ row }) => row ?? "file" },
          { name: "Product", cell: ({ product }) => <span class="name">{product}</span> },
          { name: "Effect", cell: ({ action }) => <Badge tone={FINDING_TONES[action]}>{spaced(action)}</Badge> },
          { name: "Field", kind: "minor", cell: ({ field }) => field },
          {
            name: "Value",
            kind: "minor",
            cell: ({ value }) => (
              <code class="value" title={value}>
                {value}
              </code>
            ),
          },
          { name: "Reason", kind: "prose", cell: ({ reason }) => reason },
          { name: "Remedy", kind: "number", cell: remedy },
        ]}
      />
    </Panel>
  );
}

function Changes({ view: { changes, change_count } }: { view: ImportView }) {
  const shown = changes.slice(0, FINDINGS_SHOWN);
  return (
    <Panel title={counted(change_count, "change")} aside={change_count > shown.length && `${shown.length} are shown.`}>
      <Table
        rows={shown}
        columns={[
          { name: "Product", cell: ({ product }) => <span class="name">{product}</span> },
          { name: "Change", kind: "prose", cell: describeChange },
        ]}
      />
    </Panel>
  );
}

function Blocked({ view }: { view: ImportView }) {
  return (
    <Panel title="What videos wait for" aside={<a href={address("/jobs", { import: view.id })}>All jobs</a>}>
      <Table
        rows={view.blocked}
        columns={[
          {
            name: "Product",
            cell: ({ clip, product_id }) => (
              <a class="name" href={`/jobs/${clip}`}>
                {product_id}
              </a>
            ),
          },
          { name: "State", cell: ({ state }) => <StateBadge state={state} /> },
          { name: "Reason", kind: "prose", cell: ({ reason }) => reason },
          { name: "Holds up", kind: "number", cell: ({ videos }) => counted(videos.length, "video") },
        ]}
      />
    </Panel>
  );
}

function Export({ id }: { id: string }) {
  return (
    <Panel title="Export" aside={<a href={`/imports/${id}/export`}>Download results as CSV</a>}>
      <form class="inline lead" action={`/imports/${id}/feed`}>
        <label>
          Ad feed
          <select name="format">
            {PLATFORMS.map((platform) => (
              <option>{platform}</option>
            ))}
          </select>
        </label>
        <label>
          Locale
          <input name="locale" size={8} placeholder="default" />
        </label>
        <Choice label="Ratio" name="ratio" options={RATIOS} />
        {["Template", "Variant"].map((label) => (
          <label>
            {label}
            <input name={label.toLowerCase()} size={8} placeholder="any" />
          </label>
        ))}
        <button type="submit">Build feed</button>
      </form>
    </Panel>
  );
}

function Summary({
  view: { id, diff, cost, by_kind, products, previous, partial },
  isRead,
}: {
  view: ImportView;
  isRead: boolean;
}) {
  return (
    <Panel title="Changed videos and cost">
      {isRead && (
        <dl class="figures">
          {Object.entries(diff).map(([change, count]) => (
            <div>
              <dt>{change}</dt>
              <dd>{figure(count)}</dd>
            </div>
          ))}
        </dl>
      )}
      <Facts
        of={{
          Products: figure(products),
          Estimated: isRead && formatUsd(cost.estimated),
          Buys: describeBasket(by_kind),
          Spent: id && formatUsd(cost.spent),
          [partial ? "Adds to" : "Previous import"]: previous && <IdLink id={previous} />,
          Id: id && <code>{id}</code>,
        }}
      />
    </Panel>
  );
}

/** An import, or with no id the result of a dry run. */
export function importPage(visit: Visit, view: ImportView): Page {
  const { id, status, phase } = view;
  const isRead = status !== "rejected" && phase !== "validating";
  const maySteer = status === "live" && visit.caller.can("create");
  const body = (
    <>
      <Heading
        title={
          <>
            {view.catalog} <Standing of={view} />
          </>
        }
        about={
          <>
            {view.file.name}, sent by {view.sender} <Ago at={view.created_at} />
          </>
        }
      >
        {id && view.counts.complete && (
          <a class="button" href={address("/review", { import: id, show: "complete" })}>
            Watch videos
          </a>
        )}
        {status === "superseded" && visit.caller.can("create") && (
          <a class="button" href={`/imports/${id}/revert`}>
            Go back to this…
          </a>
        )}
        {maySteer && (
          <a class="button danger" href={`/imports/${id}/cancel`}>
            Cancel import…
          </a>
        )}
      </Heading>
      {status === "rejected" && (
        <p class="callout bad">
          This file cannot be imported as it is, and nothing was started. Correct it and import it again.
        </p>
      )}
      {status === "dry_run" && (
        <p class="callout busy">
          Nothing was started. Importing would cost an estimated <b>{formatUsd(view.cost.estimated)}</b>. The form is
          still open in its own tab.
        </p>
      )}
      {status === "live" && <NextSteps view={view} visit={visit} />}
      {id && status !== "rejected" ? (
        <div class="columns">
          <Panel title="Progress" aside={<a href={address("/jobs", { import: id })}>All jobs</a>}>
            {phase === "validating" && <p class="lead muted">Rows and images are being checked.</p>}
            <StateCounts counts={view.counts} paid={view.paid} importId={id} />
          </Panel>
          <div>
            <Summary view={view} isRead={isRead} />
            {isRead && visit.caller.can("create") && <Export id={id} />}
          </div>
        </div>
      ) : (
        isRead && <Summary view={view} isRead />
      )}
      {view.findings.length > 0 && <Findings view={view} mayAmend={maySteer && phase === "done"} />}
      {view.changes.length > 0 && <Changes view={view} />}
      {view.blocked.length > 0 && <Blocked view={view} />}
    </>
  );
  const refreshSeconds = id && (!view.settled || view.problems.length > Number(view.held_removals > 0)) ? 2 : undefined;
  return { title: `${id ? "Import" : "Dry run"} of ${view.catalog}`, section: "/imports", refreshSeconds, body };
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
      <Summary view={view} isRead />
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
