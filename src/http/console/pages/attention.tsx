import { counted } from "../../../base/counted.ts";
import type { OverviewView } from "../../../operations/views.ts";
import type { Page } from "../layout.tsx";
import { Badge, Empty, Heading } from "../parts/basics.tsx";
import { BulkLinks } from "../parts/decisions.tsx";
import { JobsTable } from "../parts/tables.tsx";
import type { Visit } from "../visit.ts";
import { address, CAUSES, figure, STATE_WORDS, UNKNOWN_SUBMIT_ADVICE } from "../words.ts";

const SHOWN_PER_CAUSE = 5;

async function groupOf(visit: Visit, { state, error, count }: OverviewView["causes"][number]) {
  const { items } = await visit.service.listJobs({ state, error, limit: SHOWN_PER_CAUSE });
  if (!items[0]) return null;
  const advice =
    error === "unknown_submit" ? UNKNOWN_SUBMIT_ADVICE : (await visit.service.showJob(items[0].id)).next_action;
  return (
    <section class="panel" id={`${state}-${error}`}>
      <header>
        <div>
          <h2>
            {CAUSES[error]} <Badge tone={STATE_WORDS[state].tone}>{counted(count, "job")}</Badge>
          </h2>
          <p class="muted">{advice}</p>
        </div>
        <div class="buttons">
          {error === "review" && (
            <a class="button" href="/review?show=flagged">
              Watch
            </a>
          )}
          <BulkLinks visit={visit} filter={{ state, error }} jobs={items} />
        </div>
      </header>
      <JobsTable jobs={items} />
      {count > items.length && (
        <footer>
          <a href={address("/jobs", { state, error })}>See all {figure(count)}</a>
        </footer>
      )}
    </section>
  );
}

export async function attentionPage(visit: Visit): Promise<Page> {
  const groups = await Promise.all(visit.overview.causes.map((cause) => groupOf(visit, cause)));
  const body = (
    <>
      <Heading
        title="Attention"
        about="Jobs that have stopped, by cause. Every decision states its cost before it is made."
      />
      {groups.length > 0 ? (
        groups
      ) : (
        <div class="panel">
          <Empty>No job is dead or needs attention.</Empty>
        </div>
      )}
    </>
  );
  return { title: "Attention", section: "/attention", refreshSeconds: 10, body };
}
