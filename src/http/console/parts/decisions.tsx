import type { ComponentChildren } from "preact";
import type { Action } from "../../../lifecycle/job.ts";
import type { State } from "../../../lifecycle/states.ts";
import type { JobFilter } from "../../../operations/jobs/find-jobs.ts";
import type { JobView } from "../../../operations/views.ts";
import { permissionFor } from "../../auth.ts";
import type { Visit } from "../visit.ts";
import { ACTION_WORDS, address } from "../words.ts";
import { Hidden } from "./basics.tsx";

/**
 * What may be decided for many jobs at once. Approving is left out since it needs watching, attaching since a task
 * belongs to one job, and regenerating a dead job since a redrive may collect it free.
 */
const IN_BULK: Partial<Record<State, Action[]>> = {
  dead: ["redrive", "cancel"],
  rejected: ["reinstate"],
  needs_attention: ["resubmit", "not_charged", "regenerate", "reject", "cancel"],
};

const ON_STALE: Action[] = ["regenerate", "approve"];

export function choicesOf({ caller }: Visit, job: JobView): Action[] {
  return job.choices.filter((action) => caller.can(permissionFor(action)));
}

/** Says that a redrive is free, so that nobody pays to regenerate the job instead. */
export function FreeRedrive({ visit, job }: { visit: Visit; job: JobView }) {
  const isFree = job.choices.includes("redrive") && !job.costs.redrive && Boolean(job.costs.regenerate);
  if (!isFree) return null;
  const who = visit.caller.can("operate") ? "A redrive fetches" : "Ask an operator to redrive it. That fetches";
  return <p class="callout good">This is paid for already. {who} it again, free.</p>;
}

/** Decides on one job, as it was shown and at no more than the price that was shown. */
export function DecisionForm(props: {
  visit: Visit;
  job: JobView;
  action: Action;
  hidden?: boolean;
  children: ComponentChildren;
}) {
  const { visit, job, action } = props;
  return (
    <form class="inline" method="post" action="/decide" data-action={action} hidden={props.hidden}>
      <Hidden fields={{ action, id: job.id, max_cost: job.costs[action] ?? 0, seen_at: visit.now, back: visit.url }} />
      {props.children}
    </form>
  );
}

export function EditForm({ visit, job }: { visit: Visit; job: JobView }) {
  const isList = Array.isArray(job.text);
  return (
    <DecisionForm visit={visit} job={job} action="edit">
      <label>
        {isList ? "Your text, one item a line" : "Your text"}
        <textarea name="text" rows={isList ? 4 : 2} dir="auto" required>
          {[job.text ?? []].flat().join("\n")}
        </textarea>
      </label>
      <button type="submit">Use this text · free</button>
    </DecisionForm>
  );
}

/** Links to the price of each decision on all that `filter` finds. `jobs` are some of those. */
export function BulkLinks({ visit, filter, jobs }: { visit: Visit; filter: Partial<JobFilter>; jobs: JobView[] }) {
  const offered = (filter.stale ? ON_STALE : filter.state && IN_BULK[filter.state])?.filter((action) =>
    jobs.some((job) => choicesOf(visit, job).includes(action)),
  );
  return (
    <>
      {offered?.map((action) => (
        <a class="button" href={address("/decide", { action, ...filter, back: visit.url })}>
          {action === "reinstate" ? "Undo all" : ACTION_WORDS[action].verb.replace(/^\w+/, "$& all")}…
        </a>
      ))}
    </>
  );
}
