import { capitalised, counted } from "../../../base/counted.ts";
import { formatUsd } from "../../../base/money.ts";
import { KINDS, PAID_KINDS } from "../../../lifecycle/kinds.ts";
import type { State } from "../../../lifecycle/states.ts";
import { paidIn } from "../../../operations/reports/kinds.ts";
import type { OverviewView } from "../../../operations/views.ts";
import { address, catalogPath, figure, type leftOutIn, STATE_WORDS, sum, type Tone } from "../words.ts";
import { Empty, StateBadge, Table } from "./basics.tsx";

type Counts = OverviewView["counts"];

const IN_ORDER = Object.keys(STATE_WORDS) as State[];
/** The least width of a bar's part, so that one dead job among a million shows. */
const LEAST_SHARE = 0.008;

/** SVG, since the content security policy allows no style attribute. */
function Bar({ parts, whole, label }: { parts: [Tone, number][]; whole: number; label: string }) {
  const shares = parts.map(([, amount]) => (amount > 0 ? Math.max(LEAST_SHARE, amount / whole) : 0));
  const upTo = (end: number) => shares.slice(0, end).reduce((all, share) => all + share, 0);
  return (
    <svg
      class="bar"
      viewBox={`0 0 ${Math.max(1, upTo(shares.length))} 1`}
      preserveAspectRatio="none"
      role="img"
      aria-label={label}
    >
      {parts.map(([tone], index) => (
        <rect class={tone} x={upTo(index)} width={shares[index]} height="1" />
      ))}
    </svg>
  );
}

type LeftOut = ReturnType<typeof leftOutIn>;

export function ProgressBar({ counts, leftOut }: { counts: Counts; leftOut?: LeftOut }) {
  const parts = IN_ORDER.flatMap((state): [Tone, number][] =>
    counts[state] ? [[STATE_WORDS[state].tone, counts[state]]] : [],
  );
  const missing = leftOut?.videos ?? 0;
  const label = `${counts.complete ?? 0} of ${sum(counts)} complete${missing ? ", and some left out" : ""}`;
  return <Bar parts={[...parts, ["warn", missing]]} whole={sum(counts) + missing} label={label} />;
}

/** Jobs by kind and state. Each count leads to its jobs. */
export function StateCounts(props: Pick<OverviewView, "counts" | "paid"> & { importId?: string; leftOut?: LeftOut }) {
  const { counts, paid, importId, leftOut } = props;
  const states = IN_ORDER.filter((state) => counts[state] || paidIn({ paid }, state));
  if (states.length === 0) return <Empty>No jobs yet.</Empty>;
  const link = (kind: string, of: Counts) => (state: State) =>
    of[state] ? <a href={address("/jobs", { import: importId, kind, state })}>{figure(of[state])}</a> : "–";
  return (
    <>
      <div class="progress">
        <p>
          <b>{figure(counts.complete ?? 0)}</b> of {figure(sum(counts))} videos complete
          {leftOut?.findings ? (
            <span class="muted">. Others are left out, for {counted(leftOut.findings, "finding")}.</span>
          ) : null}
        </p>
        <ProgressBar counts={counts} leftOut={leftOut} />
      </div>
      <Table
        rows={states}
        columns={[
          { name: "State", cell: (state) => <StateBadge state={state} /> },
          { name: "Meaning", kind: "minor", cell: (state) => <span class="muted">{STATE_WORDS[state].meaning}</span> },
          { name: "Videos", kind: "number", cell: link("video", counts) },
          ...PAID_KINDS.filter((kind) => paid[kind]).map((kind) => ({
            name: capitalised(`${KINDS[kind].noun}s`),
            kind: "number" as const,
            cell: link(kind, paid[kind] ?? {}),
          })),
        ]}
      />
    </>
  );
}

export function Budgets({ catalogs }: { catalogs: OverviewView["catalogs"] }) {
  const paying = catalogs.filter(({ budget, committed }) => budget || committed);
  if (paying.length === 0) return <Empty>No catalog has a budget.</Empty>;
  return (
    <ul class="rows">
      {paying.map(({ name, budget, committed, over_budget }) => (
        <li class="budget">
          <a href={catalogPath(name)}>{name}</a>
          <span>
            <b>{formatUsd(committed)}</b> <span class="muted">of {formatUsd(budget)}</span>
          </span>
          <Bar
            parts={[[over_budget || committed > budget * 0.9 ? "warn" : "busy", committed]]}
            whole={Math.max(budget, committed)}
            label={`${formatUsd(committed)} of ${formatUsd(budget)}`}
          />
        </li>
      ))}
    </ul>
  );
}
