import { capitalised, counted } from "../../src/base/counted.ts";
import { formatUsd } from "../../src/base/money.ts";
import { describeBasket } from "../../src/operations/reports/kinds.ts";
import type { AttemptView, DecisionView, JobDetailView, JobView } from "../../src/operations/views.ts";
import { type Cell, lines, shortened, table } from "../output.ts";

const REASONS_SHOWN = 20;
const NAME_SHOWN = 30;
const TEXT_SHOWN = 80;

function inOneLine(text: string | string[] | null, most = Number.POSITIVE_INFINITY): string {
  return shortened([text ?? []].flat().join(" | "), most);
}

export function jobsTable(jobs: JobView[]): string {
  if (jobs.length === 0) return "No jobs.";
  return table([
    ["id", "product", "name", "template", "locale", "ratio", "variant", "state", "reason"],
    ...jobs.map((job) => [
      job.id,
      job.product_id,
      job.product_name && inOneLine(job.product_name, NAME_SHOWN),
      job.template,
      job.locale,
      job.aspect_ratio,
      job.variant,
      job.state,
      [job.text !== null && `"${inOneLine(job.text, TEXT_SHOWN)}"`, job.reason].filter(Boolean).join(" "),
    ]),
  ]);
}

function facts(rows: Cell[][], indent: string): string {
  return table(
    rows.filter(([, value]) => value !== undefined && value !== null && value !== ""),
    indent,
  );
}

function describeAttempt(attempt: AttemptView): string {
  const { provider, model, route, outcome, http_status, output, cost } = attempt;
  return lines(
    `\nAttempt ${attempt.number}, ${attempt.started_at}${attempt.worker ? `, by ${attempt.worker}` : ""}`,
    facts(
      [
        ["Route", provider && `${provider} ${model}${route ? ` (fallback ${route})` : ""}`],
        [
          "Send",
          attempt.send && `${attempt.send}: ${outcome ?? "pending"}${http_status ? `, HTTP ${http_status}` : ""}`,
        ],
        ["Task", attempt.task_id],
        ["Request", attempt.request_id],
        ["Polls", attempt.polls.map(({ status }) => status).join(" → ")],
        ...attempt.errors.map((error) => ["Error", `${error.class}: ${error.message}`]),
        ["Output", output && `${output.bytes} bytes, ${output.duration} s, SHA-256 ${output.sha256}`],
        ["Cost", cost === undefined ? cost : formatUsd(cost)],
      ],
      "  ",
    ),
  );
}

export function describeJob(job: JobDetailView): string {
  const what = [job.catalog, job.product_id, job.template, job.locale, job.aspect_ratio, job.variant];
  const choices = job.choices.map(
    (action) => `${action} (${job.costs[action] ? formatUsd(job.costs[action]) : "free"})`,
  );
  const inputs = job.inputs.map(({ name, kind, id, state, stale, model, cost, text, prompt }) => [
    name ?? kind,
    id,
    stale ? `${state}, stale` : state,
    model,
    formatUsd(cost),
    inOneLine(text ?? prompt, TEXT_SHOWN),
  ]);
  return lines(
    `${capitalised(job.kind)} ${job.id}: ${job.state}, generation ${job.generation}`,
    facts(
      [
        ["Of", what.filter(Boolean).join(" · ")],
        ["Reason", job.reason],
        ["Clip", job.clip && `${job.clip.id}, ${job.clip.state}`],
        ["Prompt", job.prompt],
        ["Text", inOneLine(job.text)],
        ["Captions", inOneLine(Object.values(job.captions ?? {}).flat())],
        ["Videos", job.videos.join(" ")],
        ["Bought on top", describeBasket(job.dependents)],
        ["File", job.asset?.uri],
        ["Link", job.asset?.url],
        ["Next", job.next_action],
        ["Choices", choices.join(", ")],
      ],
      "  ",
    ),
    inputs.length > 0 && `\nMade from:\n${table(inputs, "  ")}`,
    ...job.attempts.map(describeAttempt),
    "\nTimeline:",
    table(
      job.timeline.map(({ at, event, state, by, note }) => [at, event, state, [by, note].filter(Boolean).join(": ")]),
      "  ",
    ),
  );
}

export function describeDecision(view: DecisionView): string {
  const { action, dry_run, jobs, skipped, waiting, cost, dependents, given_up } = view;
  const price = cost > 0 ? `${dry_run ? "would cost" : "costs"} ${formatUsd(cost)}` : "free";
  const reasons = (list: DecisionView["skipped"], are: string) => {
    const rows = list.slice(0, REASONS_SHOWN).map(({ id, reason }) => [id, reason]);
    return list.length > 0 && `${counted(list.length, "job")} ${are}:\n${table(rows, "  ")}`;
  };
  return lines(
    `${action}${dry_run ? " (dry run)" : ""}: ${counted(jobs.length, "job")}, ${price}.`,
    jobs.length + waiting.length + skipped.length === 0 &&
      "The filter selects no job that this applies to. `reelqueue show JOB` lists a job's choices.",
    given_up > 0 && `That gives up ${formatUsd(given_up)} that was paid already.`,
    describeBasket(dependents) !== "" &&
      `What was bought on top becomes stale: ${describeBasket(dependents)}. \`regenerate --stale\` buys that; nothing else does.`,
    reasons(waiting, "must wait"),
    reasons(skipped, "skipped"),
  );
}
