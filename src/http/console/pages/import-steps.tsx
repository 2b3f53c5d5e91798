import { counted } from "../../../base/counted.ts";
import { formatUsd } from "../../../base/money.ts";
import type { State } from "../../../lifecycle/states.ts";
import { describeHeldRemovals } from "../../../operations/catalogs/catalog-problems.ts";
import { paidIn } from "../../../operations/reports/kinds.ts";
import type { ImportView } from "../../../operations/views.ts";
import { Panel, PostButton, Task } from "../parts/basics.tsx";
import type { Visit } from "../visit.ts";
import { address } from "../words.ts";

/** What would move the parts of a live import that wait for a person. */
export function NextSteps({ view, visit: { caller, overview } }: { view: ImportView; visit: Visit }) {
  const { id, sample, cost, finding_counts: findings, held_removals: held } = view;
  const inState = (state: State) => (view.counts[state] ?? 0) + paidIn(view, state);
  const budget = overview.catalogs.find(({ name }) => name === view.catalog);
  const rest = formatUsd(Math.max(0, cost.estimated - cost.spent));
  const maySteer = caller.can("create");
  const mayAmend = maySteer && view.phase === "done";
  const toCheck = [
    findings.price_review && counted(findings.price_review, "price"),
    findings.copy_review && counted(findings.copy_review, "text"),
  ]
    .filter(Boolean)
    .join(" and ");
  const steps = [
    !view.settled && overview.workers.length === 0 && (
      <Task tone="bad" title="No worker is running, so this import waits" />
    ),
    ...view.problems.flatMap((problem) =>
      problem === describeHeldRemovals(held) ? [] : <Task tone="bad" title={problem} />,
    ),
    held > 0 && (
      <Task
        tone="warn"
        title={`This file would take ${counted(held, "product")} out of the feeds`}
        about="They stay until you confirm, or a file has them again."
      >
        {maySteer && (
          <PostButton to={`/imports/${id}/release`} look="danger">
            Remove them
          </PostButton>
        )}
      </Task>
    ),
    sample && view.phase !== "validating" && (
      <Task
        tone="warn"
        title={`Held beyond a sample of ${counted(sample, "product")}`}
        about={`The rest is estimated at ${rest}.`}
      >
        <a class="button" href={address("/review", { import: id, show: inState("review") ? undefined : "complete" })}>
          Watch the sample
        </a>
        {maySteer && (
          <PostButton to={`/imports/${id}/release`} look="primary">
            Release the rest
          </PostButton>
        )}
      </Task>
    ),
    !sample && paidIn(view, "held") > 0 && budget?.over_budget && (
      <Task
        tone="warn"
        title={`${counted(budget.over_budget, "purchase")} over this month's budget`}
        about={`${formatUsd(budget.committed)} of ${formatUsd(budget.budget)} is used. The rest of this import is estimated at ${rest}.`}
      >
        {maySteer && (
          <form class="inline" method="post" action={`/imports/${id}/release`}>
            <label>
              New total for {budget.month}, USD
              <input type="number" name="budget" min={budget.budget} step="any" required />
            </label>
            <button type="submit" class="primary">
              Raise and release
            </button>
          </form>
        )}
      </Task>
    ),
    ...(["dead", "needs_attention"] as const).map(
      (state) =>
        inState(state) && (
          <Task
            tone={state === "dead" ? "bad" : "warn"}
            title={`${counted(inState(state), "job")} ${state === "dead" ? "failed" : "for a person to decide"}`}
          >
            <a class="button" href={address("/jobs", { import: id, state })}>
              See jobs
            </a>
          </Task>
        ),
    ),
    inState("review") && overview.awaiting_approval && (
      <Task tone="busy" title={`${counted(inState("review"), "video")} in review`}>
        <a class="button" href={address("/review", { import: id })}>
          Review
        </a>
      </Task>
    ),
    toCheck && (
      <Task tone="warn" title={`${toCheck} to check`} about="Accepting makes their videos, at the plan's price.">
        {mayAmend && <PostButton to={`/imports/${id}/accept`}>Accept all</PostButton>}
      </Task>
    ),
    findings.image_review && (
      <Task
        tone="warn"
        title={`${counted(findings.image_review, "image")} could not be used`}
        about="Rows whose image can be fetched now get their videos, at the plan's price."
      >
        {mayAmend && <PostButton to={`/imports/${id}/retry`}>Retry all</PostButton>}
      </Task>
    ),
  ].filter(Boolean);
  return steps.length > 0 ? (
    <Panel title="Next steps">
      <ul class="rows">{steps}</ul>
    </Panel>
  ) : null;
}
