import { pageOf } from "../ledger/indexes/reading.ts";
import { keys } from "../ledger/keys.ts";
import { BATCH, type Change, type Stored, type Why } from "../ledger/ledger.ts";
import { followInputs } from "../lifecycle/dependencies.ts";
import { type Action, inputIdsOf, type Job } from "../lifecycle/job.ts";
import { KINDS, kindOfId } from "../lifecycle/kinds.ts";
import { stageOf } from "../lifecycle/next-action.ts";
import { reviveUnneeded } from "../purchase/unneeded.ts";
import { commit, untilNoConflict } from "../runtime/advance.ts";
import { updateSlot, withCarriedRejections } from "../runtime/carried-rejections.ts";
import { type Context, clockOf } from "../runtime/context.ts";
import { readInputs } from "../runtime/inputs.ts";

const BRINGING_BACK: (Action | undefined)[] = ["regenerate", "reinstate", "edit"];

/** What the next page of a job's dependents must do to follow it. `next` is where a further page starts. */
async function dependentsFollowing(context: Context, input: Job, after?: string) {
  const { ledger } = context;
  const ids = await pageOf(ledger, keys.dependentsOf(input.id), after, BATCH);
  const dependents = [...(await ledger.readMany(ids)).values()];
  const jobs = dependents.map(({ record }) => record);
  const others = await ledger.readMany([...new Set(jobs.flatMap(inputIdsOf))].filter((id) => id !== input.id));
  const find = (id: string) => (id === input.id ? input : others.get(id)?.record);
  const following = dependents
    .map(
      (from): Change => ({
        from,
        to: followInputs(from.record, find, clockOf(context)),
        event: "followed_input",
      }),
    )
    .filter(({ from, to }) => to !== from?.record);
  const changes = await withCarriedRejections(context, following);
  return { read: [...dependents, ...others.values()], changes, next: ids.length < BATCH ? undefined : ids.at(-1) };
}

/** Passes a job's last change on to the jobs that are made from it, or share its slot. It stays due until they all have it. */
export function updateDependents(context: Context, due: Stored): Promise<void> {
  return untilNoConflict<Job, void>(context.ledger, due, async (from) => {
    if (!from?.record.dependentsStale) return;
    const job = from.record;
    await updateSlot(context, job);
    if (BRINGING_BACK.includes(job.decisions?.at(-1)?.action)) await reviveUnneeded(context, job);
    const done = { ...job, dependentsStale: undefined, ...(!stageOf(job) && job.state !== "submitting" && NOT_DUE) };
    let after: string | undefined;
    do {
      const { read, changes, next } = await dependentsFollowing(context, job, after);
      if (!next) changes.push({ from, to: done, event: "updated_dependents" });
      if ((await commit(context, changes, { unchanged: [from, ...read] })) === "conflict") return "conflict";
      after = next;
    } while (after);
  });
}

/** Also passes on what that does to the paid jobs among them, without waiting for a worker. */
export async function updateAllDependents(context: Context, due: Stored): Promise<void> {
  const { ledger } = context;
  await updateDependents(context, due);
  const ids = due.record.purchase ? await pageOf(ledger, keys.dependentsOf(due.record.id), undefined, BATCH) : [];
  for (const next of (await ledger.readMany(ids.filter((id) => KINDS[kindOfId(id) ?? "video"].isInput))).values())
    if (next.record.dependentsStale) await updateAllDependents(context, next);
}

/** Clears what a failed try at updating left on a job that has no other step to take. */
const NOT_DUE = { dueAt: undefined, retries: undefined };

/** Commits a job's change and its dependents' in one write. False, with nothing written, when that cannot be done. */
export async function commitWithDependents(context: Context, from: Stored, to: Job, why: Why): Promise<boolean> {
  const { read, changes, next } = await dependentsFollowing(context, to);
  const own = { from, to: { ...to, dependentsStale: undefined }, ...why };
  return !next && (await commit(context, [own, ...changes], { unchanged: read })) !== "conflict";
}

/** For a job whose inputs may have moved on without it. False when it was in step with them. */
export function catchUpWithInputs(context: Context, stored: Stored): Promise<boolean> {
  const { ledger } = context;
  return untilNoConflict<Job, boolean>(ledger, stored, async (from) => {
    if (!from?.record.inputs) return false;
    const inputs = await readInputs(ledger, [from.record]);
    const to = followInputs(from.record, inputs.find, clockOf(context));
    if (to === from.record) return from.token !== stored.token;
    const changes = await withCarriedRejections(context, [{ from, to, event: "followed_input" }]);
    const written = await commit(context, changes, { unchanged: inputs.stored });
    return written === "conflict" ? written : true;
  });
}
