import { counted } from "../../../base/counted.ts";
import { formatUsd } from "../../../base/money.ts";
import { describeBasket } from "../../../operations/reports/kinds.ts";
import { jobFilter } from "../../../operations/requests.ts";
import type { DecisionView } from "../../../operations/views.ts";
import { ownPath } from "../../own-path.ts";
import type { Page } from "../layout.tsx";
import { Hidden, IdLink, Said } from "../parts/basics.tsx";
import { FreeRedrive } from "../parts/decisions.tsx";
import type { Visit } from "../visit.ts";
import { ACTION_WORDS, figure, kindAndSlotOf, nameOf, price, spaced } from "../words.ts";

const JOBS_NAMED = 5;

function Reasons({ title, jobs }: { title: string; jobs: DecisionView["skipped"] }) {
  if (jobs.length === 0) return null;
  return (
    <div>
      <h2>
        {counted(jobs.length, "job")} {title}
      </h2>
      {jobs.slice(0, JOBS_NAMED).map((job) => (
        <p class="muted">
          <IdLink id={job.id} /> <Said>{job.reason}</Said>
        </p>
      ))}
    </div>
  );
}

/** A dry run's result. Its form carries the price and the time, which bind the decision to what is stated here. */
export async function confirmPage(
  visit: Visit,
  { action, jobs: atOnce, skipped, waiting, cost, dependents, given_up }: DecisionView,
): Promise<Page> {
  const { service, query, now } = visit;
  const jobs = [...new Set([...atOnce, ...waiting.map(({ id }) => id)])];
  const named = await Promise.all(jobs.slice(0, JOBS_NAMED).map((job) => service.showJob(job)));
  const { verb, effect } = ACTION_WORDS[action];
  const what = `${verb}${verb.includes(" ") ? ":" : ""} ${counted(jobs.length, "job")}`;
  const { id, back } = query;
  const filter = Object.fromEntries(Object.keys(jobFilter.shape).map((name) => [name, query[name]]));
  const scope = Object.entries(filter).flatMap(([name, value]) =>
    value ? `${spaced(name)}: ${name === "product" || name === "search" ? value : spaced(value)}` : [],
  );
  const body = (
    <form class="panel medium stack" method="post" action="/decide">
      <div>
        <h1>{jobs.length > 0 ? `${what}?` : `Nothing to ${verb.toLowerCase()}`}</h1>
        <p class="muted">{scope.join(" · ")}</p>
      </div>
      {jobs.length > 0 && (
        <>
          <p class={`callout ${cost + given_up > 0 ? "warn" : "good"}`}>
            {cost > 0 ? (
              <>
                This costs <b class="large">{formatUsd(cost)}</b>.
              </>
            ) : given_up > 0 ? (
              "This buys nothing."
            ) : (
              "This is free."
            )}
            {given_up > 0 && (
              <>
                {" "}
                It gives up <b>{formatUsd(given_up)}</b> that has been paid for, and is not refunded.
              </>
            )}
          </p>
          {named[0] && (action === "regenerate" || action === "cancel") && <FreeRedrive visit={visit} job={named[0]} />}
          <p>{effect}</p>
          {describeBasket(dependents) && (
            <p>
              What was bought on top becomes stale, and is not bought again until you say so:{" "}
              {describeBasket(dependents)}.
            </p>
          )}
          <ul>
            {named.map((job) => (
              <li>
                <a href={`/jobs/${job.id}`}>{nameOf(job)}</a> <span class="muted">{kindAndSlotOf(job)}</span>
              </li>
            ))}
            {jobs.length > JOBS_NAMED && <li class="muted">and {figure(jobs.length - JOBS_NAMED)} more</li>}
          </ul>
        </>
      )}
      <Reasons title="must wait" jobs={waiting} />
      <Reasons title="left alone" jobs={skipped} />
      <Hidden fields={{ action, id, ...filter, back, max_cost: cost, seen_at: now }} />
      {jobs.length > 0 && (
        <label>
          Note for the ledger (optional)
          <input name="note" maxLength={500} />
        </label>
      )}
      <div class="buttons">
        {jobs.length > 0 && (
          <button type="submit" class={action === "cancel" || action === "reject" ? "danger" : "primary"}>
            {what} · {cost === 0 && given_up > 0 ? `gives up ${formatUsd(given_up)}` : price(cost)}
          </button>
        )}
        <a href={ownPath(back)}>Go back</a>
      </div>
    </form>
  );
  return { title: what, body };
}
