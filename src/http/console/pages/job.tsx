import { capitalised } from "../../../base/counted.ts";
import { formatUsd } from "../../../base/money.ts";
import { KINDS } from "../../../lifecycle/kinds.ts";
import type { AttemptView, JobDetailView } from "../../../operations/views.ts";
import type { Page } from "../layout.tsx";
import { Ago, Facts, Heading, IdLink, Moment, Panel, Said, StateBadge, Table } from "../parts/basics.tsx";
import { choicesOf, DecisionForm, EditForm, FreeRedrive } from "../parts/decisions.tsx";
import { outputAddress, Screen } from "../parts/screen.tsx";
import { stoppagesOf } from "../parts/stoppages.tsx";
import { ChargesTable } from "../parts/tables.tsx";
import type { Visit } from "../visit.ts";
import {
  ACTION_WORDS,
  address,
  CAUSES,
  catalogPath,
  figure,
  kindAndSlotOf,
  nameOf,
  price,
  STATE_WORDS,
  spaced,
  UNWANTED,
} from "../words.ts";

const code = (text: string | null | undefined) => text && <code>{text}</code>;
const links = (ids: string[]) =>
  ids.length > 0 && (
    <span class="ids">
      {ids.map((id) => (
        <IdLink id={id} />
      ))}
    </span>
  );

function NextAction({ visit, job }: { visit: Visit; job: JobDetailView }) {
  const choices = choicesOf(visit, job);
  const isStuck = job.state === "dead" || job.state === "needs_attention";
  const awaited = ["held", "complete"].includes(job.state) && job.inputs.find(({ state }) => state !== "complete");
  return (
    <section class={`callout stack ${STATE_WORDS[job.state].tone}`} aria-label="Next safe action">
      {job.reason && (
        <div>
          {isStuck && job.error && <h2>{CAUSES[job.error]}</h2>}
          <p class="message">
            <Said>{job.reason}</Said>
          </p>
        </div>
      )}
      <p>
        <b>Next safe action:</b> <Said>{job.next_action}</Said>
      </p>
      {job.unwanted && <p>{UNWANTED[job.unwanted]}</p>}
      <FreeRedrive visit={visit} job={job} />
      {choices.includes("attach") && (
        <DecisionForm visit={visit} job={job} action="attach">
          <label>
            The provider's task id
            <input name="task" size={36} autocomplete="off" required />
          </label>
          <button type="submit" class="primary">
            Attach · free
          </button>
        </DecisionForm>
      )}
      {choices.includes("edit") && <EditForm visit={visit} job={job} />}
      <div class="buttons">
        {awaited && (
          <a class="button primary" href={`/jobs/${awaited.id}`}>
            Open its {KINDS[awaited.kind].noun}
          </a>
        )}
        {job.state === "held" && !awaited && (
          <a class="button primary" href={catalogPath(job.catalog)}>
            Open its catalog
          </a>
        )}
        {choices
          .filter((action) => action !== "attach" && action !== "edit")
          .map((action) =>
            action === "approve" || action === "reinstate" ? (
              <DecisionForm visit={visit} job={job} action={action}>
                <button type="submit" class="primary">
                  {ACTION_WORDS[action].verb}
                </button>
              </DecisionForm>
            ) : (
              <a class="button" href={address("/decide", { action, id: job.id, back: visit.url })}>
                {ACTION_WORDS[action].verb}…{" "}
                <span class="muted">{action !== "cancel" && action !== "reject" && price(job.costs[action])}</span>
              </a>
            ),
          )}
        {choices.length < job.choices.length && (
          <small>
            Your token may not{" "}
            {job.choices
              .filter((action) => !choices.includes(action))
              .map((action) => ACTION_WORDS[action].verb.toLowerCase())
              .join(", ")}
            .
          </small>
        )}
      </div>
    </section>
  );
}

function Attempt({ attempt }: { attempt: AttemptView }) {
  const { provider, model, route, outcome, http_status, output, cost, params, usage } = attempt;
  const json = (value: object | undefined) => value && Object.keys(value).length > 0 && code(JSON.stringify(value));
  return (
    <Panel
      title={`Attempt ${attempt.number}`}
      aside={
        <span>
          <Moment at={attempt.started_at} /> UTC
        </span>
      }
    >
      <Facts
        of={{
          Errors:
            attempt.errors.length > 0 &&
            attempt.errors.map((error) => (
              <p>
                <b>{spaced(error.class)}:</b> {error.message}
              </p>
            )),
          Route: provider && `${provider} ${model}${route ? ` (fallback ${route})` : ""}`,
          Parameters: json(params),
          [`Send ${attempt.send}`]:
            attempt.send && `${outcome ?? "pending"}${http_status ? `, HTTP ${http_status}` : ""}`,
          Task: code(attempt.task_id),
          Request: code(attempt.request_id),
          "Request hash": code(attempt.request_hash),
          Polls: attempt.polls.map(({ status }) => status).join(" → "),
          Output: output && (
            <>
              {figure(output.bytes)} bytes, SHA-256 {code(output.sha256)}
            </>
          ),
          Usage: json(usage),
          Cost: cost !== undefined && formatUsd(cost),
          Worker: attempt.worker && (
            <>
              {code(attempt.worker)} {attempt.software_version && `version ${attempt.software_version}`}
            </>
          ),
        }}
      />
    </Panel>
  );
}

function About({ job }: { job: JobDetailView }) {
  const { asset, clip } = job;
  return (
    <section class="panel" aria-label="About this job">
      <Screen job={job} />
      <Facts
        of={{
          Id: code(job.id),
          Generation: job.generation,
          Clip: clip && (
            <>
              <IdLink id={clip.id} /> <StateBadge state={clip.state} />
            </>
          ),
          Videos: links(job.videos),
          Imports: links(job.imports),
          Prompt: job.prompt,
          Captions: Object.values(job.captions ?? {})
            .flat()
            .join(" · "),
          File: asset && (
            <a href={outputAddress(job)} download={asset.file_name}>
              {asset.width > 0 && `${asset.width} × ${asset.height}, `}
              {asset.duration > 0 && `${asset.duration.toFixed(1)} s, `}
              {figure(Math.ceil(asset.bytes / 1000))} kB
            </a>
          ),
          "Stored at": code(asset?.uri),
          "Product's link": job.product_url && <a href={job.product_url}>{code(job.product_url)}</a>,
          "Public link": asset?.url && <a href={asset.url}>{code(asset.url)}</a>,
        }}
      />
    </section>
  );
}

export function jobPage(visit: Visit, job: JobDetailView): Page {
  const [kind, stoppages] = [capitalised(job.kind), stoppagesOf(visit)];
  const isMoving =
    job.state === "review" ? job.choices.length === 0 : ["busy", "idle"].includes(STATE_WORDS[job.state].tone);
  const body = (
    <>
      <Heading
        title={
          <>
            {nameOf(job)} <StateBadge state={job.state} />
          </>
        }
        about={
          <>
            <a href={catalogPath(job.catalog)}>{job.catalog}</a> · {job.product_id} · {kindAndSlotOf(job)} · changed{" "}
            <Ago at={job.since} />
          </>
        }
      >
        <a class="button" href={address("/jobs", { product: job.product_id })}>
          All jobs of this product
        </a>
      </Heading>
      {isMoving && stoppages.length > 0 && <ul class="panel rows">{stoppages}</ul>}
      <NextAction visit={visit} job={job} />
      <div class="columns">
        <div>
          {job.attempts.toReversed().map((attempt) => (
            <Attempt attempt={attempt} />
          ))}
          <Panel title="Timeline">
            <Table
              rows={job.timeline}
              columns={[
                { name: "Time (UTC)", cell: ({ at }) => <Moment at={at} /> },
                { name: "Event", cell: ({ event }) => spaced(event) },
                { name: "State", cell: ({ state }) => state && <StateBadge state={state} /> },
                { name: "By", kind: "prose", cell: ({ by, note }) => [by, note].filter(Boolean).join(": ") },
              ]}
            />
          </Panel>
        </div>
        <div class={job.asset ? "first" : undefined}>
          <About job={job} />
        </div>
      </div>
      {job.inputs.length > 0 && (
        <Panel title="Made from">
          <Table
            rows={job.inputs}
            columns={[
              { name: "Input", cell: ({ id, name, kind }) => <a href={`/jobs/${id}`}>{name ?? kind}</a> },
              {
                name: "State",
                cell: ({ state, stale }) => (
                  <>
                    <StateBadge state={state} /> {stale && "stale"}
                  </>
                ),
              },
              { name: "Text", kind: "prose", cell: ({ text, prompt }) => [text ?? prompt ?? []].flat().join(" · ") },
              { name: "Model", kind: "minor", cell: ({ model }) => model },
              { name: "Paid", kind: "number", cell: ({ cost }) => formatUsd(cost) },
            ]}
          />
        </Panel>
      )}
      {job.charges.length > 0 && (
        <Panel title={job.kind === "video" ? "Charges of its inputs" : "Charges"}>
          <ChargesTable
            charges={job.charges}
            names={({ product_id }) => (product_id === job.product_id ? job.product_name : null)}
          />
        </Panel>
      )}
    </>
  );
  return { title: `${kind} of ${nameOf(job)}`, section: "/jobs", refreshSeconds: isMoving ? 2 : undefined, body };
}
