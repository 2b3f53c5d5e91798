import { capitalised, counted } from "../../src/base/counted.ts";
import { formatUsd } from "../../src/base/money.ts";
import { KINDS, PAID_KINDS } from "../../src/lifecycle/kinds.ts";
import { describeChange } from "../../src/operations/reports/change-words.ts";
import { describeBasket, paidIn } from "../../src/operations/reports/kinds.ts";
import type { ImportView } from "../../src/operations/views.ts";
import { type Cell, lines, table } from "../output.ts";
import { findingsTable } from "./findings.ts";

const CHANGES_SHOWN = 50;

export function describeCounts(counts: Record<string, number>): string {
  const parts = Object.entries(counts).map(([name, count]) => `${count.toLocaleString("en-US")} ${name}`);
  return parts.join(", ") || "none";
}

export function paidRows({ paid }: Pick<ImportView, "paid">): Cell[][] {
  return PAID_KINDS.flatMap((kind) =>
    paid[kind] ? [[capitalised(`${KINDS[kind].noun}s`), describeCounts(paid[kind])]] : [],
  );
}

export function describeStatus({ status, phase, settled }: ImportView): string {
  if (status !== "live") return status.replace("_", " ");
  if (settled) return "settled";
  return phase === "done" ? "under way" : phase;
}

/** The commands that would move what waits for a person. */
function nextSteps(view: ImportView): Cell[][] {
  const { id, status, settled, counts, paid, stale, sample, finding_counts, blocked, held_removals } = view;
  if (status !== "live") return [];
  const has = (state: keyof typeof counts) => Boolean(counts[state] || paidIn({ paid }, state));
  const steps: [unknown, string, string][] = [
    [sample, `release ${id}`, "make the rest, beyond the sample"],
    [held_removals, `release ${id}`, `take ${counted(held_removals, "product")} out of the feeds`],
    [
      !sample && settled && blocked.some(({ state }) => state === "held"),
      `release ${id} --budget USD`,
      "raise this month's budget",
    ],
    [settled && has("review"), `jobs --import ${id} --awaiting-approval`, "see what to watch; `show JOB` says why"],
    [
      settled && has("review"),
      `approve --import ${id} --awaiting-approval`,
      "approve it all, once you have watched it",
    ],
    [has("needs_attention"), `jobs --import ${id} --state needs_attention`, "see what a person must decide"],
    [stale, `regenerate --import ${id} --stale --dry-run`, "price what was bought from inputs that have changed"],
    [has("dead"), `jobs --import ${id} --state dead`, "see what failed; `show JOB` says what to do"],
    [finding_counts.copy_review, `accept ${id}`, "let the long texts through"],
    [finding_counts.price_review, `accept ${id}`, "believe the new prices; --dry-run says what that would buy"],
    [finding_counts.image_review, `retry ${id}`, "fetch the failed images again"],
  ];
  return steps.filter(([applies]) => applies).map(([, command, why]) => [`reelqueue ${command}`, why]);
}

export function describeImport(view: ImportView): string {
  const { id, counts, diff, cost, findings, blocked, previous } = view;
  const isRead = view.status !== "rejected" && view.phase !== "validating";
  const facts: (Cell[] | false)[] = [
    [
      "File",
      `${view.file.name}, ${counted(view.products, "product")} taken${previous ? `, after import ${previous}` : ""}`,
    ],
    isRead && id !== null && ["Videos", describeCounts(counts)],
    ...paidRows(view),
    isRead && ["Changes", describeCounts(diff)],
    isRead && ["Cost", `${formatUsd(cost.estimated)} estimated${id ? `, ${formatUsd(cost.spent)} spent` : ""}`],
    describeBasket(view.by_kind) !== "" && ["Buys", describeBasket(view.by_kind)],
    ...view.problems.map((problem) => ["Problem", problem]),
    ...view.warnings.map((warning) => ["Warning", warning]),
  ];
  const allFindings = Object.values(view.finding_counts).reduce((sum, count) => sum + count, 0);
  const waits = blocked.map(({ clip, product_id, state, videos, reason }) => [
    clip,
    product_id,
    state,
    counted(videos.length, "video"),
    reason,
  ]);
  const steps = nextSteps(view);
  const changes = view.changes
    .slice(0, CHANGES_SHOWN)
    .map((change) => [`${change.product}: ${describeChange(change)}`]);
  return lines(
    `${id ? `Import ${id}` : "Import"} of ${view.catalog}: ${describeStatus(view)}`,
    table(
      facts.filter((fact) => fact !== false),
      "  ",
    ),
    changes.length > 0 && `\nWhat changed:\n${table(changes, "  ")}`,
    view.change_count > changes.length && `  and ${(view.change_count - changes.length).toLocaleString("en-US")} more`,
    allFindings > 0 && `\nFindings: ${describeCounts(view.finding_counts)}\n${findingsTable(findings)}`,
    allFindings > findings.length && `  \`reelqueue findings ${id}\` lists all.`,
    waits.length > 0 && `\nWhat videos wait for:\n${table(waits, "  ")}`,
    steps.length > 0 && `\nNext:\n${table(steps, "  ")}`,
  );
}
