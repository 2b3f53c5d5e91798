import { counted } from "../../../base/counted.ts";
import { formatUsd } from "../../../base/money.ts";
import type { ImportView, ProviderView } from "../../../operations/views.ts";
import type { Page } from "../layout.tsx";
import { Badge, Empty, Heading, Panel, PostButton, Table, Task } from "../parts/basics.tsx";
import { Budgets, StateCounts } from "../parts/progress.tsx";
import { ImportsTable } from "../parts/tables.tsx";
import type { Visit } from "../visit.ts";
import { address, CAUSES, STATE_WORDS, spaced } from "../words.ts";
import { UploadLink } from "./imports.tsx";

const RECENT_IMPORTS = 6;

function Switch({ provider: { name, paused } }: { provider: ProviderView }) {
  return (
    <PostButton to={`/providers/${name}/${paused ? "resume" : "pause"}`}>
      {paused ? "Resume" : "Pause"}
      <span class="unseen"> {name}</span>
    </PostButton>
  );
}

/** What stops everything comes first, then what stops some jobs, then what merely waits. */
function tasksOf({ overview, caller }: Visit, imports: ImportView[]) {
  const { workers, storage_problem, providers, causes, catalogs, awaiting_approval } = overview;
  return [
    workers.length === 0 && (
      <Task
        tone="bad"
        title="No worker is running"
        about="Nothing moves, and nothing is lost. Start one with “reelqueue worker”."
      />
    ),
    storage_problem && <Task tone="bad" title="Storage has a problem, so submits are paused" about={storage_problem} />,
    ...providers.map(
      (provider) =>
        provider.paused && (
          <Task
            tone={provider.paused.by ? "warn" : "bad"}
            title={`${provider.name} is paused`}
            about={provider.paused.reason}
          >
            {caller.can("operate") && <Switch provider={provider} />}
          </Task>
        ),
    ),
    ...causes.map(({ state, error, count }) => (
      <Task tone={STATE_WORDS[state].tone} title={CAUSES[error]} about={`${counted(count, "job")} · ${spaced(state)}`}>
        <a class="button" href={`/attention#${state}-${error}`}>
          Decide
        </a>
      </Task>
    )),
    ...catalogs.flatMap(({ name, problems }) =>
      problems.map((problem) => (
        <Task tone="warn" title={`${name} needs a person`} about={problem}>
          <a class="button" href="/catalogs">
            See catalogs
          </a>
        </Task>
      )),
    ),
    ...catalogs.map(
      ({ name, over_budget }) =>
        over_budget > 0 && (
          <Task
            tone="warn"
            title={`${name} has used this month's budget`}
            about={`${counted(over_budget, "purchase")} held`}
          >
            <a class="button" href={address("/imports", { catalog: name })}>
              See imports
            </a>
          </Task>
        ),
    ),
    ...imports.map(
      ({ id, catalog, status, sample }) =>
        status === "live" &&
        sample && (
          <Task tone="busy" title={`${catalog} is held beyond its sample`}>
            <a class="button" href={`/imports/${id}`}>
              Open
            </a>
          </Task>
        ),
    ),
    awaiting_approval > 0 && (
      <Task tone="busy" title={`${counted(awaiting_approval, "video")} to approve`}>
        <a class="button" href="/review">
          Review
        </a>
      </Task>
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
  const { counts, paid, catalogs, workers } = visit.overview;
  const { items: imports } = await visit.service.listImports({ limit: RECENT_IMPORTS });
  const tasks = tasksOf(visit, imports);
  const body = (
    <>
      <Heading title="Overview">
        <UploadLink caller={visit.caller} />
      </Heading>
      {tasks.length > 0 ? (
        <Panel title="Needs a person">
          <ul class="rows">{tasks}</ul>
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
