import { toUsd } from "../../base/money.ts";
import { findCatalog } from "../../ledger/catalogs.ts";
import { type Entry, timeOf } from "../../ledger/history/entries.ts";
import { historyOf, lastEntriesOf } from "../../ledger/history/history.ts";
import { importsCounting } from "../../ledger/indexes/footprint.ts";
import { pauseHolding, readPauses } from "../../ledger/installation/pauses.ts";
import { adviceFor } from "../../lifecycle/decisions/advice.ts";
import { blockerOf } from "../../lifecycle/decisions/choices.ts";
import { jobsBehind } from "../../lifecycle/dependencies.ts";
import type { Job } from "../../lifecycle/job.ts";
import { isPassThrough, KINDS } from "../../lifecycle/kinds.ts";
import { catalogsOf } from "../../lifecycle/ownership.ts";
import { amountOf, sendsOf } from "../../lifecycle/sends.ts";
import type { State } from "../../lifecycle/states.ts";
import type { PaidKind } from "../../plan/wanted.ts";
import type { Context } from "../../runtime/context.ts";
import { findEndedJobs } from "../../runtime/ended.ts";
import { findInputs } from "../../runtime/inputs.ts";
import { basketView } from "../reports/kinds.ts";
import { chargesOf } from "../reports/spend.ts";
import { type AttemptView, isoTime, type JobDetailView, type JobView } from "../views.ts";
import { boughtOnTopOf, videosMadeFrom } from "./dependents.ts";
import { readJob } from "./find-jobs.ts";
import { jobViews, textsOf } from "./job-view.ts";

const VIDEOS_SHOWN = 100;

/** A job with all its attempts and its next safe action. A video that is its clip shows the clip's attempts. */
export async function showJob(context: Context, id: string): Promise<JobDetailView> {
  const { ledger } = context;
  const job = await readJob(context, id);
  const find = await findInputs(context, [job]);
  const [behind, clip] = [jobsBehind(job, find), find(job.inputs?.clip ?? "")];
  const awaited = job.hold === "input" ? blockerOf(job, find) : job.state === "complete" && clip?.earlier && clip;
  const [view] = (await jobViews(context, [job])) as [JobView];
  const history = await historyOfJob(context, id);
  const current = await Promise.all(
    catalogsOf(job).map(async (name) => (await findCatalog(ledger, name))?.record.current ?? []),
  );
  const paused = pauseHolding(awaited || job, await readPauses(ledger));
  const advice = paused ? `It goes on once ${paused} is no longer paused.` : adviceFor(awaited || job);
  return {
    ...view,
    next_action: awaited ? `Its ${KINDS[awaited.kind].noun} ${awaited.id} is ${awaited.state}. ${advice}` : advice,
    imports: [...new Set([...importsCounting(job), ...current.flat()])],
    prompt: textsOf(clip ?? job).prompt,
    captions: textsOf(job).captions,
    inputs: behind.map((input) => inputView(job, input)),
    videos: await videosMadeFrom(ledger, id, VIDEOS_SHOWN),
    dependents: basketView(await boughtOnTopOf(ledger, [job])),
    attempts:
      clip && isPassThrough(job) ? attemptsOf(clip, await historyOfJob(context, clip.id)) : attemptsOf(job, history),
    charges: (job.purchase ? [job] : behind).flatMap(chargesOf),
    timeline: history.map(({ id: entry, event, patch, by, note }) => ({
      at: isoTime(timeOf(entry)),
      event,
      state: (patch.state as State | undefined) ?? null,
      by: by ?? null,
      note: note ?? null,
    })),
  };
}

function inputView({ inputs = {} }: Job, input: Job): JobDetailView["inputs"][number] {
  const { id, state, output, stale, purchase } = input;
  const route = sendsOf(input).at(-1) ?? purchase?.routes[0];
  return {
    name: Object.keys(inputs).find((name) => inputs[name] === id) ?? null,
    id,
    kind: input.kind as PaidKind,
    state,
    stale: stale !== undefined,
    prompt: textsOf(input).prompt,
    text: output?.text ?? null,
    model: `${route?.provider} ${route?.model}`,
    cost: toUsd(sendsOf(input).reduce((sum, send) => sum + amountOf(send), 0)),
  };
}

async function historyOfJob(context: Context, id: string): Promise<Entry[]> {
  const { ledger, storage } = context;
  const stored = await ledger.read(id);
  const [ends = []] = stored
    ? await lastEntriesOf(ledger, storage, [stored])
    : (await findEndedJobs(context, [id])).map(({ entries }) => entries);
  return historyOf(ledger, storage, id, ends);
}

function attemptsOf(job: Job, history: Entry[]): AttemptView[] {
  const attempts = new Map<number, AttemptView>();
  const numbered = (number: number, at: string) => {
    const attempt = attempts.get(number) ?? { number, started_at: at, updated_at: at, errors: [], polls: [] };
    attempts.set(number, attempt);
    return attempt;
  };
  const learn = (attempt: AttemptView, fields: Partial<AttemptView>) =>
    Object.assign(attempt, Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)));

  for (const { id, attempt: facts } of history) {
    if (!facts) continue;
    const at = isoTime(timeOf(id));
    const { software, adapter, requestHash, task, requestId, httpStatus, fault, status, cost, ...plain } = facts;
    const attempt = numbered(facts.number, at);
    learn(attempt, {
      ...plain,
      updated_at: at,
      software_version: software,
      adapter_version: adapter,
      request_id: requestId,
      http_status: httpStatus,
      request_hash: requestHash,
      task_id: task,
    });
    if (fault) attempt.errors.push({ at, class: fault.class, message: fault.message });
    if (status) attempt.polls.push({ at, status });
  }
  // The sends have the last word, and are all that is left of attempts whose entries Redis lost.
  for (const send of sendsOf(job)) {
    if (!send.task) delete attempts.get(send.attempt)?.task_id;
    const { generation, route, provider, model, params, outcome } = send;
    learn(numbered(send.attempt, isoTime(send.at)), {
      generation,
      route,
      provider,
      model,
      params,
      outcome,
      send: send.number,
      request_hash: send.requestHash,
      task_id: send.task,
      cost: toUsd(amountOf(send)),
    });
  }
  // The number of a lease that ended in a hold was given back.
  if (job.state === "held" || job.state === "ready") attempts.delete(job.attempts + 1);
  return [...attempts.values()].sort((a, b) => a.number - b.number);
}
