import { counted } from "../../src/base/counted.ts";
import { formatUsd } from "../../src/base/money.ts";
import type { ImportView, OverviewView } from "../../src/operations/views.ts";
import { type Cell, lines, table } from "../output.ts";

import { describeCounts, describeStatus, paidRows } from "./imports.ts";

const NO_IMPORTS =
  "Nothing has been imported here. If you expected otherwise, check the current folder, REELQUEUE_DATA_DIR and REDIS_URL.";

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
        describeStatus(recent),
        describeCounts(recent.counts),
      ]),
    ),
    imports.length === 0 && `\n${NO_IMPORTS}`,
  );
}
