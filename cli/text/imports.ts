import { capitalised, counted } from "../../src/base/counted.ts";
import { formatUsd } from "../../src/base/money.ts";
import { KINDS, PAID_KINDS } from "../../src/lifecycle/kinds.ts";
import { describeChange } from "../../src/operations/reports/change-words.ts";
import { describeBasket, paidIn } from "../../src/operations/reports/kinds.ts";
import type { ImportView, OverviewView } from "../../src/operations/views.ts";
import { type Cell, lines, table } from "../output.ts";
import { findingsTable } from "./findings.ts";

const NO_IMPORTS =
  "Nothing has been imported here. If you expected otherwise, check the current folder, REELQUEUE_DATA_DIR and REDIS_URL.";

const CHANGES_SHOWN = 50;

export function describeCounts(counts: Record<string, number>): string {
  const parts = Object.entries(counts).map(([name, count]) => `${count.toLocaleString("en-US")} ${name}`);
  return parts.join(", ") || "none";
}

function paidRows({ paid }: Pick<ImportView, "paid">): Cell[][] {
  return PAID_KINDS.flatMap((kind) =>
    paid[kind] ? [[capitalised(`${KINDS[kind].noun}s`), describeCounts(paid[kind])]] : [],
  );
}

function statusOf({ status, phase, settled }: ImportView): string {
  if (status !== "live") return status.replace("_", " ");
  if (settled) return "settled";
  return phase === "done" ? "under way" : phase;
}

/** The commands that would move what waits for a person. */
function nextSteps({
  id,
  status,
  settled,
  counts,
  paid,
  stale,
  sample,
  finding_counts,
  blocked,
  held_removals,
}: ImportView): Cell[][] {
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
    `${id ? `Import ${id}` : "Import"} of ${view.catalog}: ${statusOf(view)}`,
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

export function describeOverview(view: OverviewView & { imports: ImportView[] }): string {
  const { counts, workers, causes, catalogs, imports } = view;
  const providers = view.providers.filter(({ in_flight, spent, paused }) => in_flight || spent || paused);
  const told = new Set(catalogs.flatMap(({ problems }) => problems));
  const section = (title: string, rows: Cell[][]) => rows.length > 0 && `\n${title}:\n${table(rows, "  ")}`;
  return lines(
    table([
      ["Videos", describeCounts(counts)],
      ...paidRows(view),
      ["Workers", workers.length],
      ...(view.storage_problem ? [["Storage", view.storage_problem]] : []),
      ...(view.rebuilt_at ? [["Rebuilt", `${view.rebuilt_at}, from storage, after Redis had lost data`]] : []),
    ]),
    section("Waiting for a person", [
      ...causes.map(({ count, state, error }) => [count, state, error]),
      ...(view.awaiting_approval ? [[view.awaiting_approval, "review", "approval"]] : []),
      ...(view.stale ? [[view.stale, "stale", "an input has changed"]] : []),
    ]),
    section(
      "Budgets",
      catalogs
        .filter(({ budget, committed }) => budget || committed)
        .map(({ name, month, committed, budget, over_budget }) => [
          name,
          month,
          `${formatUsd(committed)} of ${formatUsd(budget)}`,
          over_budget ? `${counted(over_budget, "purchase")} held` : "",
        ]),
    ),
    section(
      "Providers",
      providers.map(({ name, in_flight, spent, paused }) => [
        name,
        `${in_flight} in flight`,
        `${formatUsd(spent)} spent`,
        paused && `paused: ${paused.reason}`,
      ]),
    ),
    section("Problems", [
      ...view.stopped_queues.map(({ queue, problem }) => [queue, problem]),
      ...catalogs.flatMap(({ name, problems }) => problems.map((problem) => [name, problem])),
      ...imports.flatMap(({ id, status, problems }) =>
        status === "live" ? problems.flatMap((problem) => (told.has(problem) ? [] : [[id, problem]])) : [],
      ),
    ]),
    section(
      "Recent imports",
      imports.map((recent) => [
        recent.id,
        recent.created_at.slice(0, 16).replace("T", " "),
        recent.catalog,
        statusOf(recent),
        describeCounts(recent.counts),
      ]),
    ),
    imports.length === 0 && `\n${NO_IMPORTS}`,
  );
}
