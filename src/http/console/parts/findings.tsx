import { counted } from "../../../base/counted.ts";
import type { FindingView, ImportView } from "../../../operations/views.ts";
import { address, FINDING_WORDS, figure, spaced, sum } from "../words.ts";
import { Badge, Hidden, Panel, Said, Table } from "./basics.tsx";

export const FINDINGS_A_PAGE = 200;

interface Remedies {
  /** The path of the import or catalog whose rows may be accepted or retried. */
  amends?: string;
  /** Where a photo that is a file may be sent. */
  photosTo?: string;
}

export function EffectBadge({ action }: Pick<FindingView, "action">) {
  return <Badge tone={FINDING_WORDS[action].tone}>{FINDING_WORDS[action].effect}</Badge>;
}

function isAcceptable({ action, product, field, reason }: FindingView): boolean {
  const isDoubt = action !== "note" && (field === "file" || /placeholder/.test(reason));
  return product !== undefined && (action === "copy_review" || action === "price_review" || isDoubt);
}

function Remedy({ finding, amends, photosTo }: { finding: FindingView } & Remedies) {
  const { action, product, value } = finding;
  const link = (verb: string, label: string) => (
    <a class="button" href={address(`${amends}/${verb}`, { product })}>
      {label}…<span class="unseen"> {product}</span>
    </a>
  );
  const isPhoto = action === "image_review" && value !== "";
  const isFile = isPhoto && photosTo && !/^https?:\/\//i.test(value);
  return (
    <div class="buttons">
      {amends && isAcceptable(finding) && link("accept", "Accept")}
      {amends && isPhoto && !isFile && link("retry", "Retry")}
      {isFile && (
        <form class="inline" method="post" action={photosTo} enctype="multipart/form-data">
          <Hidden fields={{ path: value }} />
          <input type="file" name="assets" accept="image/*" aria-label={`Photo of ${product}`} required />
          <button type="submit">Add the photo…</button>
        </form>
      )}
    </div>
  );
}

export function FindingsTable({ findings, ...remedies }: { findings: FindingView[] } & Remedies) {
  return (
    <Table
      rows={findings}
      columns={[
        { name: "Row", cell: ({ row }) => row ?? "file" },
        { name: "Product", cell: ({ product }) => <span class="name">{product}</span> },
        {
          name: "Effect",
          cell: ({ action }) => <EffectBadge action={action} />,
        },
        {
          name: "Field and value",
          kind: "prose",
          cell: ({ field, locale, value }) => (
            <>
              {[spaced(field), locale].filter(Boolean).join(", ")} <code>{value}</code>
            </>
          ),
        },
        { name: "Reason", kind: "prose", cell: ({ reason }) => <Said>{reason}</Said> },
        { name: "Remedy", kind: "last", cell: (finding) => <Remedy finding={finding} {...remedies} /> },
      ]}
    />
  );
}

interface Listing extends Remedies {
  findings: FindingView[];
  /** Where `findings` are only some of them. */
  counts?: ImportView["finding_counts"];
  most?: number;
  /** The address of the rest. */
  all?: string;
}

/** The gravest come first. */
export function Findings({ findings, counts, most = FINDINGS_A_PAGE, all, ...remedies }: Listing) {
  const actions = Object.keys(FINDING_WORDS) as FindingView["action"][];
  const countOf = (action: FindingView["action"]) =>
    counts ? (counts[action] ?? 0) : findings.filter((finding) => finding.action === action).length;
  const total = counts ? sum(counts) : findings.length;
  const shown = findings.toSorted((a, b) => actions.indexOf(a.action) - actions.indexOf(b.action)).slice(0, most);
  const rest = all?.endsWith(".csv") ? "Download all as CSV" : `See all ${figure(total)}`;
  return (
    <Panel title={counted(total, "finding")} aside={all && <a href={all}>{rest}</a>}>
      <p class="lead muted buttons">
        {actions.filter(countOf).map((action) => (
          <Badge tone={FINDING_WORDS[action].tone}>
            {FINDING_WORDS[action].effect}: {figure(countOf(action))}
          </Badge>
        ))}
        {total > shown.length && `${shown.length} are shown here.`}
      </p>
      <FindingsTable findings={shown} {...remedies} />
    </Panel>
  );
}
