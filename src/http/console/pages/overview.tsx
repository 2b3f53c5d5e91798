import { counted } from "../../../base/counted.ts";
import { formatUsd } from "../../../base/money.ts";
import type { ImportView, ProviderView } from "../../../operations/views.ts";
import type { Page } from "../layout.tsx";
import { Ago, Badge, Empty, Heading, Panel, PostButton, Table, Todo } from "../parts/basics.tsx";
import { Budgets, StateCounts } from "../parts/progress.tsx";
import { stoppagesOf } from "../parts/stoppages.tsx";
import { ImportsTable } from "../parts/tables.tsx";
import type { Visit } from "../visit.ts";
import { CAUSES, catalogPath, leftOutIn, STATE_WORDS, spaced } from "../words.ts";
import { UploadLink } from "./imports.tsx";

const RECENT_IMPORTS = 6;
const CATALOGS_LOOKED_AT = 50;
const REBUILD_TOLD_MS = 3_600_000;

function Switch({ provider: { name, paused } }: { provider: ProviderView }) {
  return (
    <PostButton to={`/providers/${name}/${paused ? "resume" : "pause"}`}>
      {paused ? "Resume" : "Pause"}
      <span class="unseen"> {name}</span>
    </PostButton>
  );
}

/** What stops everything comes first, then what stops some jobs, then what merely waits. */
function todosOf(visit: Visit, imports: ImportView[]) {
  const { overview, caller } = visit;
  const { storage_problem, providers, causes, catalogs, awaiting_approval, unknown_submits, stale } = overview;
  const sought = unknown_submits - (causes.find(({ error }) => error === "unknown_submit")?.count ?? 0);
  const open = (href: string, label = "Open") => (
    <a class="button" href={href}>
      {label}
    </a>
  );
  return [
    ...stoppagesOf(visit),
    storage_problem && <Todo tone="bad" title="Storage has a problem, so submits are paused" about={storage_problem} />,
    ...providers.map(
      (provider) =>
        provider.paused && (
          <Todo
            tone={provider.paused.by ? "warn" : "bad"}
            title={`${provider.name} is paused`}
            about={provider.paused.reason}
          >
            {caller.can("operate") && <Switch provider={provider} />}
          </Todo>
        ),
    ),
    ...causes.map(({ state, error, count }) => (
      <Todo tone={STATE_WORDS[state].tone} title={CAUSES[error]} about={`${counted(count, "job")} · ${spaced(state)}`}>
        {open(`/attention#${state}-${error}`, caller.can(error === "review" ? "review" : "operate") ? "Decide" : "See")}
      </Todo>
    )),
    sought > 0 && (
      <Todo tone="warn" title={CAUSES.unknown_submit} about={`${counted(sought, "job")} · being looked for`}>
        {open("/attention#sought", "See")}
      </Todo>
    ),
    stale > 0 && (
      <Todo tone="warn" title="Bought from an input that has changed" about={counted(stale, "job")}>
        {open("/attention#stale", caller.can("review") ? "Decide" : "See")}
      </Todo>
    ),
    ...catalogs.flatMap(({ name, problems, over_budget }) => [
      ...problems.map((problem) => (
        <Todo tone="warn" title={`${name} needs a person`} about={problem}>
          {open(catalogPath(name))}
        </Todo>
      )),
      over_budget > 0 && (
        <Todo
          tone="warn"
          title={`${name} needs more budget this month`}
          about={`${counted(over_budget, "purchase")} held`}
        >
          {open(catalogPath(name))}
        </Todo>
      ),
    ]),
    ...imports.flatMap((view) => [
      view.sample && (
        <Todo tone="busy" title={`${view.catalog} is held beyond its sample`}>
          {open(`/imports/${view.id}`)}
        </Todo>
      ),
      leftOutIn(view).findings > 0 && (
        <Todo
          tone="warn"
          title={`${view.catalog} lacks some videos`}
          about={counted(leftOutIn(view).findings, "finding")}
        >
          {open(catalogPath(view.catalog))}
        </Todo>
      ),
    ]),
    awaiting_approval > 0 && (
      <Todo tone="busy" title={`${counted(awaiting_approval, "result")} to approve`}>
        {open("/review", caller.can("review") ? "Review" : "Watch")}
      </Todo>
    ),
  ].filter(Boolean);
}

function Providers({ overview, caller }: Visit) {
  return (
    <Table
      rows={overview.providers}
      columns={[
        {
          name: "Provider",
          cell: ({ name, paused }) => (
            <>
              {name} {paused && <Badge tone="warn">paused</Badge>}
            </>
          ),
        },
        { name: "In flight", kind: "number", cell: ({ in_flight }) => in_flight || "–" },
        { name: "Ever spent", kind: "number", cell: ({ spent }) => (spent ? formatUsd(spent) : "–") },
        {
          name: "Submits",
          kind: "number",
          cell: (provider) => (caller.can("operate") ? <Switch provider={provider} /> : provider.paused ? "off" : "on"),
        },
      ]}
    />
  );
}

export async function overviewPage(visit: Visit): Promise<Page> {
  const { counts, paid, catalogs, workers, rebuilt_at } = visit.overview;
  const { items: imports } = await visit.service.listImports({ limit: RECENT_IMPORTS });
  const latest = await Promise.all(
    catalogs.slice(0, CATALOGS_LOOKED_AT).map(({ name }) => visit.service.getImport(name)),
  );
  const todos = todosOf(
    visit,
    latest.filter(({ status }) => status === "live"),
  );
  const isJustRebuilt = rebuilt_at && Date.parse(visit.now) - Date.parse(rebuilt_at) < REBUILD_TOLD_MS;
  const body = (
    <>
      <Heading title="Overview">
        <UploadLink caller={visit.caller} />
      </Heading>
      {isJustRebuilt && (
        <p class="callout warn">
          Redis lost data, and the ledger was rebuilt from storage <Ago at={rebuilt_at} />. Nothing that was paid for is
          lost. Counts may rise while stored videos are checked again.
        </p>
      )}
      {todos.length > 0 ? (
        <Panel title="Needs a person">
          <ul class="rows">{todos}</ul>
        </Panel>
      ) : (
        <p class="callout good">No job has failed or waits for a decision.</p>
      )}
      <div class="columns">
        <div>
          <Panel title="Jobs">
            <StateCounts counts={counts} paid={paid} />
          </Panel>
          <Panel title="Workers" aside={counted(workers.length, "worker")}>
            {workers.length === 0 && <Empty>None is running.</Empty>}
            <ul class="rows">
              {workers.map(({ name, queues }) => (
                <li>
                  <code>{name}</code> <small>{queues.join(", ")}</small>
                </li>
              ))}
            </ul>
          </Panel>
        </div>
        <div>
          <Panel title="Budgets this month" aside={<a href="/spend">Charges</a>}>
            <Budgets catalogs={catalogs} />
          </Panel>
          <Panel title="Providers">
            <Providers {...visit} />
          </Panel>
        </div>
      </div>
      <Panel title="Recent imports" aside={<a href="/imports">All imports</a>}>
        {imports.length > 0 ? <ImportsTable imports={imports} /> : <Empty>No catalog has been imported yet.</Empty>}
      </Panel>
    </>
  );
  return { title: "Overview", section: "/", refreshSeconds: 5, body };
}
