import type { Phase } from "./catalogs/import.ts";
import type { Action } from "./job.ts";
import type { State } from "./states.ts";

/** An event may take a record from any of `from` to any of `to`. Leaving the state as it is needs no row. */
export type Moves<S extends string> = [from: S[], to: S[]][];

/** Where a person's cancel leaves a job: ended, or with its earlier output back. */
const GIVEN_UP: State[] = ["cancelled", "complete"];
/** Where a stopped job goes on, by what it has paid for and stored. */
const RESUMED: State[] = ["held", "ready", "submitting", "accepted", "review", "dead"];
const UNFINISHED: State[] = ["held", "ready", "leased", "retry_wait", "review", "needs_attention", "dead"];
const AT_PROVIDER: State[] = ["submitting", "accepted", "downloading"];

/** What workers do. */
export const WORK = {
  leased: [
    [["ready", "retry_wait"], ["leased"]],
    [["retry_wait"], ["downloading"]],
  ],
  held: [[["ready", "leased", "retry_wait"], ["held"]]],
  let_go: [[["held"], ["ready"]]],
  promised: [[["held"], ["ready"]]],
  put_back: [
    [["leased"], ["ready", "submitting", "accepted", "retry_wait", "dead", ...GIVEN_UP]],
    [["retry_wait"], ["ready"]],
  ],
  submitting: [[["leased"], ["submitting"]]],
  intent_failed: [],
  accepted: [[["submitting", "needs_attention"], ["accepted"]]],
  refused: [[["submitting"], ["ready", "retry_wait", "dead", ...GIVEN_UP]]],
  unknown: [],
  found_in_history: [[["submitting", "needs_attention"], ["accepted"]]],
  lookup_failed: [],
  not_found: [[["submitting"], ["needs_attention"]]],
  resumed: [[["submitting"], ["ready", "accepted", "dead", ...GIVEN_UP]]],
  polled: [[["retry_wait"], ["accepted"]]],
  finished: [[["accepted", "retry_wait"], ["downloading"]]],
  task_failed: [
    [
      ["accepted", "downloading", "retry_wait"],
      ["ready", "submitting", "dead", ...GIVEN_UP],
    ],
    [["submitting", "needs_attention"], ["dead"]],
  ],
  stored: [[["leased", "downloading"], ["review"]]],
  passed: [
    [
      ["review", "retry_wait"],
      ["review", "complete"],
    ],
  ],
  broke_rule: [[["review", "retry_wait"], ["needs_attention"]]],
  updated_dependents: [],
} satisfies Record<string, Moves<State>>;

/** What goes wrong. */
export const FAULTS = {
  failed: [
    [
      ["ready", "leased", "accepted", "downloading", "review", "retry_wait"],
      ["retry_wait", "dead"],
    ],
    [["leased", "retry_wait"], ["ready"]],
    [["held", "submitting", "needs_attention", "complete"], ["dead"]],
  ],
  interrupted: [[["leased", "downloading"], ["retry_wait"]]],
  lease_expired: [
    [
      ["leased", "downloading"],
      ["retry_wait", "dead"],
    ],
  ],
  output_lost: [
    [
      ["ready", "leased", "review", "retry_wait", "needs_attention", "dead", "complete"],
      ["held", "ready", "accepted", "dead", "cancelled"],
    ],
  ],
} satisfies Record<string, Moves<State>>;

/** What slots, inputs and the other videos in its slot do to a job. */
export const OWNERSHIP = {
  created: [],
  wanted_again: [
    [
      ["cancelled", "rejected", "complete", ...UNFINISHED],
      [...RESUMED, "complete", "rejected", "cancelled"],
    ],
  ],
  released: [[["held"], [...RESUMED, "complete", "rejected", "cancelled"]]],
  withdrawn: [
    [[...UNFINISHED, "submitting", "complete", "rejected"], ["cancelled"]],
    [
      [...UNFINISHED, "complete", "cancelled"],
      ["complete", "rejected"],
    ],
  ],
  stands_in: [],
  replaced: [],
  recalled: [],
  retired: [],
  followed_input: [
    [
      [...UNFINISHED, "complete", "rejected", "cancelled"],
      ["held", "ready", "complete", "rejected", "cancelled"],
    ],
    [["rejected"], ["review"]],
  ],
  followed_slot: [
    [["ready", "leased", "retry_wait", "review", "needs_attention", "dead", "complete"], ["rejected"]],
    [["rejected"], ["held", "ready", "review", "complete", "cancelled"]],
  ],
  restated: [],
} satisfies Record<string, Moves<State>>;

/** What people decide. The rows include the states that a job can reach between the decider's look and the write. */
export const DECISIONS: Record<Action, Moves<State>> = {
  approve: [[["review", "needs_attention", "retry_wait", "dead", "rejected", "cancelled"], ["complete"]]],
  reject: [
    [
      [...UNFINISHED, "accepted", "downloading", "complete", "cancelled"],
      ["rejected", "complete"],
    ],
  ],
  reinstate: [[["rejected"], [...RESUMED, "needs_attention", "complete"]]],
  regenerate: [
    [
      [...UNFINISHED, ...AT_PROVIDER, "complete", "rejected", "cancelled"],
      ["held", "ready", "submitting", "accepted", "dead"],
    ],
  ],
  edit: [[[...UNFINISHED, ...AT_PROVIDER, "rejected", "cancelled"], ["complete"]]],
  redrive: [[["dead"], RESUMED]],
  resubmit: [
    [
      ["submitting", "needs_attention"],
      ["ready", "accepted"],
    ],
  ],
  attach: [[["submitting", "needs_attention", "dead", "cancelled"], ["accepted"]]],
  detach: [[[...UNFINISHED, ...AT_PROVIDER, "complete", "rejected", "cancelled"], ["needs_attention"]]],
  not_charged: [[["submitting", "needs_attention"], GIVEN_UP]],
  cancel: [[[...UNFINISHED, ...AT_PROVIDER, "complete", "rejected", "cancelled"], GIVEN_UP]],
};

const JOB_TRANSITIONS = { ...WORK, ...FAULTS, ...OWNERSHIP, ...DECISIONS };

const ASKED: Phase[] = ["validating", "releasing", "withdrawing"];

export const IMPORT_TRANSITIONS = {
  imported: [],
  woken_again: [],
  failed: [],
  does_not_fit: [],
  revised: [[[...ASKED, "done"], ["expanding"]]],
  applied: [[["expanding"], [...ASKED, "done"]]],
  released: [[["done"], ["releasing"]]],
  accept: [[["done", "releasing"], ["validating"]]],
  retry: [[["done", "releasing"], ["validating"]]],
  cancelled: [[["validating", "releasing", "done"], ["withdrawing"]]],
  superseded: [],
  recovered: [],
  restated: [],
  retired: [],
} satisfies Record<string, Moves<Phase>>;

/** Catalogs, their slots and their sources have no states, so these need no rows. */
export type CatalogEvent = "applying" | "pruning" | "followed" | "unfollowed" | "fetching" | "fetched";

/** Reading a record back from storage only catches up with what has happened, so it may lead to any state. */
export const FROM_STORAGE = "read_from_storage";

export type JobEvent = keyof typeof JOB_TRANSITIONS | typeof FROM_STORAGE;
export type ImportEvent = keyof typeof IMPORT_TRANSITIONS | typeof FROM_STORAGE;

function allows<S extends string>(table: Record<string, Moves<S>>, event: string, from: S, to: S): boolean {
  if (event === FROM_STORAGE) return true;
  const moves = table[event];
  return moves !== undefined && (from === to || moves.some((move) => move[0].includes(from) && move[1].includes(to)));
}

export function jobCanMove(event: string, from: State, to: State): boolean {
  return allows<State>(JOB_TRANSITIONS, event, from, to);
}

export function importCanMove(event: string, from: Phase, to: Phase): boolean {
  return allows<Phase>(IMPORT_TRANSITIONS, event, from, to);
}
