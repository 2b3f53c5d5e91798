import { formatUsd } from "../../../base/money.ts";
import { KINDS } from "../../../lifecycle/kinds.ts";
import type { JobView } from "../../../operations/views.ts";
import type { Page } from "../layout.tsx";
import { Empty, Heading, ImportLink, Pager, Said } from "../parts/basics.tsx";
import { choicesOf, DecisionForm, EditForm } from "../parts/decisions.tsx";
import { Screen } from "../parts/screen.tsx";
import { ProductLink } from "../parts/tables.tsx";
import type { Visit } from "../visit.ts";
import { address, kindAndSlotOf, nameOf, price, UNWANTED } from "../words.ts";

const CARDS = 12;

const SHELVES = [
  { show: undefined, label: "To approve", empty: "Nothing waits for approval.", filter: { awaiting_approval: true } },
  {
    show: "flagged",
    label: "Broke a rule",
    empty: "Nothing has broken a rule.",
    filter: { state: "needs_attention", error: "review" },
  },
  {
    show: "complete",
    label: "Complete",
    empty: "No video is complete yet.",
    filter: { state: "complete", kind: "video" },
  },
  { show: "rejected", label: "Rejected", empty: "Nothing has been rejected.", filter: { state: "rejected" } },
] as const;

function Card({ visit, job }: { visit: Visit; job: JobView }) {
  const choices = choicesOf(visit, job);
  const cost = job.costs.regenerate;
  return (
    <article class="panel card" tabindex={-1} aria-label={`${nameOf(job)}, ${kindAndSlotOf(job)}`}>
      <Screen job={job} />
      <div class="caption">
        <ProductLink job={job} />
        <small>{kindAndSlotOf(job)}</small>
        {(job.error || job.state === "rejected") && (
          <p class="callout warn">
            <Said>{job.reason}</Said>
          </p>
        )}
        {job.unwanted && <p class="callout warn">{UNWANTED[job.unwanted]}</p>}
      </div>
      <div class="buttons">
        {choices.includes("approve") && (
          <DecisionForm visit={visit} job={job} action="approve">
            <button type="submit" class="primary" aria-keyshortcuts="A">
              Approve
            </button>
          </DecisionForm>
        )}
        {choices.includes("reject") && (
          <DecisionForm visit={visit} job={job} action="reject">
            <button type="submit" aria-keyshortcuts="X">
              Reject
            </button>
          </DecisionForm>
        )}
        {choices.includes("reinstate") && (
          <a class="button primary" href={address("/decide", { action: "reinstate", id: job.id, back: visit.url })}>
            Undo the rejection…
          </a>
        )}
        {choices.includes("edit") && (
          <details>
            <summary class="button">Edit…</summary>
            <EditForm visit={visit} job={job} />
          </details>
        )}
        {choices.includes("regenerate") && !(job.unwanted && cost) && (
          <details>
            <summary class="button" aria-keyshortcuts="G">
              Regenerate… <span class="muted">{price(cost)}</span>
            </summary>
            <div class="callout warn">
              <DecisionForm visit={visit} job={job} action="regenerate">
                <p>
                  {cost
                    ? `A new ${KINDS[job.kind === "video" ? "clip" : job.kind].noun} costs ${formatUsd(cost)}, and renews every video made from it.`
                    : "Making it again is free."}
                </p>
                <button type="submit" class="primary">
                  {cost ? `Buy for ${formatUsd(cost)}` : "Make it again"}
                </button>
              </DecisionForm>
            </div>
          </details>
        )}
      </div>
      <div class="outcome">
        <output />
        {visit.caller.can("review") && (
          <DecisionForm visit={visit} job={job} action="reinstate" hidden>
            <button type="submit" aria-keyshortcuts="U">
              Undo · free
            </button>
          </DecisionForm>
        )}
      </div>
    </article>
  );
}

export async function reviewPage(visit: Visit): Promise<Page> {
  const { show, cursor, import: importId } = visit.query;
  const shelf = SHELVES.find((candidate) => candidate.show === show) ?? SHELVES[0];
  const { items, next_cursor } = await visit.service.listJobs({
    ...shelf.filter,
    import: importId,
    cursor,
    limit: CARDS,
  });
  const body = (
    <>
      <Heading
        title="Review"
        about={
          importId ? (
            <>
              Of <ImportLink name={importId} />
            </>
          ) : (
            "Each result beside what it was made from."
          )
        }
      >
        <nav class="tabs" aria-label="What to review">
          {SHELVES.map((tab) => (
            <a
              href={address("/review", { import: importId, show: tab.show })}
              aria-current={tab === shelf ? "page" : undefined}
            >
              {tab.label}
            </a>
          ))}
        </nav>
      </Heading>
      {items.length === 0 ? (
        <div class="panel">
          <Empty>{cursor ? "Nothing more on this page." : shelf.empty}</Empty>
        </div>
      ) : (
        <>
          <p class="keys" hidden>
            <span>
              <kbd>J</kbd> <kbd>K</kbd> next, previous
            </span>
            <span>
              <kbd>Space</kbd> pause
            </span>
            <span>
              <kbd>M</kbd> sound
            </span>
            {visit.caller.can("review") && shelf.show !== "rejected" && (
              <>
                {shelf.show !== "complete" && (
                  <span>
                    <kbd>A</kbd> approve
                  </span>
                )}
                <span>
                  <kbd>X</kbd> reject, <kbd>U</kbd> undo
                </span>
                <span>
                  <kbd>G</kbd> then <kbd>Enter</kbd> regenerate
                </span>
              </>
            )}
          </p>
          <div class="cards">
            {items.map((job) => (
              <Card visit={visit} job={job} />
            ))}
          </div>
          <p id="more" hidden>
            <a class="button primary" href={visit.url} aria-keyshortcuts="N">
              Show the next ones
            </a>
          </p>
          <script type="module" src="/static/review.js" />
        </>
      )}
      <Pager path="/review" visit={visit} next={next_cursor} />
    </>
  );
  return { title: "Review", section: "/review", body };
}
