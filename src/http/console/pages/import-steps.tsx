import { counted } from "../../../base/counted.ts";
import { formatUsd } from "../../../base/money.ts";
import type { State } from "../../../lifecycle/states.ts";
import { describeHeldRemovals } from "../../../operations/catalogs/catalog-problems.ts";
import { paidIn } from "../../../operations/reports/kinds.ts";
import type { ImportView } from "../../../operations/views.ts";
import { Panel, PostButton, Todo } from "../parts/basics.tsx";
import { stoppagesOf } from "../parts/stoppages.tsx";
import type { Visit } from "../visit.ts";
import { address, importPath, price } from "../words.ts";

function Problem({ text }: { text: string }) {
  const [named] = /\bi-[0-9a-f]{16}\b/.exec(text) ?? [];
  return (
    <Todo tone="bad" title={text}>
      {named && (
        <a class="button" href={`/imports/${named}`}>
          See why
        </a>
      )}
    </Todo>
  );
}

/** What would move the parts that wait for a person. `name` is the import's id, or its catalog's name. */
export function NextSteps({ view, visit, name }: { view: ImportView; visit: Visit; name: string }) {
  const { caller, overview } = visit;
  const { sample, cost, finding_counts: findings, held_removals: held } = view;
  const path = importPath(name);
  const inState = (state: State) => (view.counts[state] ?? 0) + paidIn(view, state);
  const budget = overview.catalogs.find(({ name }) => name === view.catalog);
  const unspent = Math.max(0, cost.estimated - cost.spent);
  const rest = formatUsd(unspent);
  const mayChange = caller.can("create") && view.status === "live";
  const mayAmend = mayChange && view.phase === "done";
  const toCheck = [
    findings.price_review && counted(findings.price_review, "price"),
    findings.copy_review && counted(findings.copy_review, "text"),
  ]
    .filter(Boolean)
    .join(" and ");
  const skipped = (findings.skip_row ?? 0) + (findings.skip_locale ?? 0) + (findings.skip_template ?? 0);
  const photos = view.findings.filter(({ action }) => action === "image_review");
  const hasFetchedPhotos =
    photos.length === 0 || photos.some(({ value, reason }) => value && !/upload|came with/.test(reason));
  const steps = [
    ...(view.settled ? [] : stoppagesOf(visit)),
    ...view.problems.flatMap((problem) => (problem === describeHeldRemovals(held) ? [] : <Problem text={problem} />)),
    view.status === "cancelled" && (
      <Todo
        tone="off"
        title="Its import was cancelled, so nothing more is made"
        about="Finished videos stay. Importing it again goes on from there."
      >
        {caller.can("create") && <PostButton to={`${path}/draft`}>Import it again…</PostButton>}
      </Todo>
    ),
    held > 0 && (
      <Todo
        tone="warn"
        title={`This file would take ${counted(held, "product")} out of the feeds`}
        about="They stay until you confirm, or a file has them again."
      >
        {mayChange && (
          <PostButton to={`${path}/release`} fields={{ seen: view.id }} look="danger">
            Remove them
          </PostButton>
        )}
      </Todo>
    ),
    sample && view.status === "live" && view.phase !== "validating" && (
      <Todo
        tone="warn"
        title={`Held beyond a sample of ${counted(sample, "product")}`}
        about={`The rest is estimated at ${rest}.`}
      >
        <a class="button" href={address("/review", { import: name, show: inState("review") ? undefined : "complete" })}>
          Watch the sample
        </a>
        {mayChange && (
          <PostButton to={`${path}/release`} fields={{ seen: view.id }} look="primary">
            Release the rest · {price(unspent)}
          </PostButton>
        )}
      </Todo>
    ),
    !sample && paidIn(view, "held") > 0 && budget?.over_budget && (
      <Todo
        tone="warn"
        title={`${counted(budget.over_budget, "purchase")} over this month's budget`}
        about={`${formatUsd(budget.committed)} of ${formatUsd(budget.budget)} is used. The rest of this import is estimated at ${rest}.`}
      >
        {mayChange && (
          <form class="inline" method="post" action={`${path}/release`}>
            <label>
              New total for {budget.month}, USD
              <input type="number" name="budget" min={budget.budget} step="any" required />
            </label>
            <button type="submit" class="primary">
              Raise and release
            </button>
          </form>
        )}
      </Todo>
    ),
    ...(["dead", "needs_attention"] as const).map(
      (state) =>
        inState(state) && (
          <Todo
            tone={state === "dead" ? "bad" : "warn"}
            title={`${counted(inState(state), "job")} ${state === "dead" ? "failed" : "for a person to decide"}`}
          >
            <a class="button" href={address("/jobs", { import: name, state })}>
              See jobs
            </a>
          </Todo>
        ),
    ),
    inState("review") && overview.awaiting_approval && (
      <Todo tone="busy" title={`${counted(inState("review"), "result")} in review`}>
        <a class="button" href={address("/review", { import: name })}>
          {caller.can("review") ? "Review" : "Watch"}
        </a>
      </Todo>
    ),
    view.stale > 0 && (
      <Todo tone="warn" title={`${counted(view.stale, "job")} bought from an input that has changed`}>
        <a class="button" href={address("/jobs", { import: name, stale: true })}>
          See jobs
        </a>
      </Todo>
    ),
    toCheck && (
      <Todo
        tone="warn"
        title={`${toCheck} to check`}
        about="Their videos wait until you accept them, or correct the file."
      >
        {mayAmend && (
          <a class="button" href={`${path}/accept`}>
            Accept all…
          </a>
        )}
      </Todo>
    ),
    findings.image_review && (
      <Todo tone="warn" title={`${counted(findings.image_review, "photo")} could not be used`}>
        <a class="button" href={address(`${path}/findings`, { action: "image_review" })}>
          See which
        </a>
        {mayAmend && hasFetchedPhotos && (
          <a class="button" href={`${path}/retry`}>
            Retry all…
          </a>
        )}
      </Todo>
    ),
    skipped > 0 && (
      <Todo tone="warn" title={`${counted(skipped, "finding")} left videos out`} about="Correct the file or the plan.">
        <a class="button" href={`${path}/findings`}>
          See which
        </a>
      </Todo>
    ),
  ].filter(Boolean);
  return steps.length > 0 ? (
    <Panel title="Next steps">
      <ul class="rows">{steps}</ul>
    </Panel>
  ) : null;
}
