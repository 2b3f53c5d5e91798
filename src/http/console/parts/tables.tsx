import { formatUsd } from "../../../base/money.ts";
import type { ChargeView, ImportView, JobView } from "../../../operations/views.ts";
import { figure, kindAndSlotOf, leftOutIn, nameOf, spaced, sum } from "../words.ts";
import { Ago, Badge, IdLink, Moment, Said, StateBadge, Table } from "./basics.tsx";
import { ProgressBar } from "./progress.tsx";

export function ImportStatus({ of: { status, phase, settled, needs_person } }: { of: ImportView }) {
  if (status !== "live") return <Badge tone={status === "rejected" ? "bad" : "off"}>{spaced(status)}</Badge>;
  if (!settled) return <Badge tone="busy">{phase === "done" ? "under way" : phase}</Badge>;
  return needs_person ? <Badge tone="warn">needs a person</Badge> : <Badge tone="good">settled</Badge>;
}

export function ImportsTable({ imports, ofOneCatalog }: { imports: ImportView[]; ofOneCatalog?: boolean }) {
  return (
    <Table
      rows={imports}
      columns={[
        {
          name: ofOneCatalog ? "Import (UTC)" : "Catalog",
          cell: ({ id, catalog, created_at }) => (
            <a class="name" href={`/imports/${id}`}>
              {ofOneCatalog ? <Moment at={created_at} /> : catalog}
            </a>
          ),
        },
        { name: "File", kind: "minor", cell: ({ file }) => <span class="name">{file.name}</span> },
        { name: "Status", cell: (view) => <ImportStatus of={view} /> },
        {
          name: "Progress",
          kind: "minor",
          cell: (view) => <ProgressBar counts={view.counts} leftOut={leftOutIn(view)} />,
        },
        {
          name: "Complete",
          kind: "number",
          cell: ({ counts }) => `${figure(counts.complete ?? 0)} / ${figure(sum(counts))}`,
        },
        { name: "Spent", kind: "minor number", cell: ({ cost }) => formatUsd(cost.spent) },
        { name: "Sender", kind: "minor", cell: ({ sender }) => sender },
        { name: "Sent", kind: "minor", cell: ({ created_at }) => <Ago at={created_at} /> },
      ]}
    />
  );
}

export function ProductLink({ job }: { job: Pick<JobView, "id" | "product_id" | "product_name"> }) {
  return (
    <>
      <a class="name" href={`/jobs/${job.id}`} title={nameOf(job)} dir="auto">
        {nameOf(job)}
      </a>
      {job.product_name && <small class="name">{job.product_id}</small>}
    </>
  );
}

export function JobsTable({ jobs }: { jobs: JobView[] }) {
  return (
    <Table
      class="jobs"
      rows={jobs}
      columns={[
        {
          name: "Product",
          cell: (job) => <ProductLink job={job} />,
        },
        { name: "Catalog", kind: "minor", cell: ({ catalog }) => <span class="name">{catalog}</span> },
        {
          name: "Job",
          cell: (job) => (
            <span class="name" title={kindAndSlotOf(job)}>
              {kindAndSlotOf(job)}
            </span>
          ),
        },
        { name: "State", cell: ({ state }) => <StateBadge state={state} /> },
        { name: "Reason", kind: "prose", cell: ({ reason }) => <Said>{reason}</Said> },
        { name: "Since", kind: "minor", cell: ({ since }) => <Ago at={since} /> },
      ]}
    />
  );
}

function Remarks({ outcome, basis, refunded, possible_duplicate }: ChargeView) {
  return (
    <>
      {[basis, outcome !== "accepted" && outcome, refunded && `${formatUsd(refunded)} refunded`]
        .filter(Boolean)
        .join(", ")}{" "}
      {possible_duplicate && <Badge tone="warn">possible duplicate</Badge>}
    </>
  );
}

export function ChargesTable({
  charges,
  names,
}: {
  charges: ChargeView[];
  names: (charge: ChargeView) => string | null;
}) {
  return (
    <Table
      rows={charges}
      columns={[
        { name: "Time (UTC)", cell: ({ at }) => <Moment at={at} /> },
        {
          name: "Product",
          cell: (charge) => (
            <ProductLink job={{ id: charge.clip, product_id: charge.product_id, product_name: names(charge) }} />
          ),
        },
        { name: "Kind", kind: "minor", cell: ({ kind }) => kind },
        { name: "Import", kind: "minor", cell: (charge) => <IdLink id={charge.import} /> },
        { name: "Provider", kind: "minor", cell: ({ provider, model }) => <span title={model}>{provider}</span> },
        { name: "Task", kind: "minor", cell: ({ task_id }) => <code>{task_id}</code> },
        { name: "Amount", kind: "number", cell: ({ amount }) => formatUsd(amount) },
        { name: "Basis", kind: "prose", cell: (charge) => <Remarks {...charge} /> },
      ]}
    />
  );
}
