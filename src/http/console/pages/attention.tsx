import { counted } from "../../../base/counted.ts";
import type { OverviewView } from "../../../operations/views.ts";
import type { Page } from "../layout.tsx";
import { Badge, Empty, Heading, Said } from "../parts/basics.tsx";
import { BulkLinks, FreeRedrive } from "../parts/decisions.tsx";
import { JobsTable } from "../parts/tables.tsx";
import type { Visit } from "../visit.ts";
import { address, CAUSES, figure, STATE_WORDS } from "../words.ts";

const SHOWN_PER_CAUSE = 5;

const forOperators = ({ caller }: Visit) => (caller.can("operate") ? null : " That takes the operator token.");

async function groupOf(visit: Visit, { state, error, count }: OverviewView["causes"][number]) {
  const { items } = await visit.service.listJobs({ state, error, limit: SHOWN_PER_CAUSE });
  if (!items[0]) return null;
  const advice = (await visit.service.showJob(items[0].id)).next_action;
  return (
    <section class="panel" id={`${state}-${error}`}>
      <header>
        <div>
          <h2>
            {CAUSES[error]} <Badge tone={STATE_WORDS[state].tone}>{counted(count, "job")}</Badge>
          </h2>
          <p class="muted">
            <Said>{advice}</Said>
            {state === "dead" || error === "unknown_submit" ? forOperators(visit) : null}
          </p>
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
      <FreeRedrive visit={visit} job={items[0]} />
      <JobsTable jobs={items} />
      {count > items.length && (
        <footer>
          <a href={address("/jobs", { state, error })}>See all {figure(count)}</a>
        </footer>
      )}
    </section>
  );
}

async function staleGroup(visit: Visit) {
  const { items } = await visit.service.listJobs({ stale: true, limit: SHOWN_PER_CAUSE });
  return (
    <section class="panel" id="stale">
      <header>
        <div>
          <h2>
            Bought from an input that has changed <Badge tone="warn">{counted(visit.overview.stale, "job")}</Badge>
          </h2>
          <p class="muted">Regenerate them to buy them anew, or approve them to go on with them as they are.</p>
        </div>
        <div class="buttons">
          <BulkLinks visit={visit} filter={{ stale: true }} jobs={items} />
        </div>
      </header>
      <JobsTable jobs={items} />
    </section>
  );
}

/** Unknown submits that are still being looked for. They need no decision yet, but may have been charged. */
async function soughtGroup({ service }: Visit) {
  const { items } = await service.listJobs({ state: "submitting", error: "unknown_submit", limit: SHOWN_PER_CAUSE });
  return items.length > 0 ? (
    <section class="panel" id="sought">
      <header>
        <div>
          <h2>{CAUSES.unknown_submit}, and is being looked for</h2>
          <p class="muted">Nothing to do yet. If the provider does not list it, a person must decide.</p>
        </div>
      </header>
      <JobsTable jobs={items} />
    </section>
  ) : null;
}

export async function attentionPage(visit: Visit): Promise<Page> {
  const groups = await Promise.all(visit.overview.causes.map((cause) => groupOf(visit, cause)));
  if (visit.overview.stale > 0) groups.push(await staleGroup(visit));
  if (visit.overview.unknown_submits > 0) groups.push(await soughtGroup(visit));
  const body = (
    <>
      <Heading
        title="Attention"
        about="Jobs that have stopped, by cause. Every decision states its cost before it is made."
      />
      {groups.some(Boolean) ? (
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
