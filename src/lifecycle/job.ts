import type { Micros } from "../base/money.ts";
import type { Inputs, Route } from "../plan/wanted.ts";
import type { ErrorClass, Fault } from "./error-classes.ts";
import { describe, KINDS, type Kind, type Recipe } from "./kinds.ts";
import type { State } from "./states.ts";

export type Stage = "submit" | "poll" | "download" | "render" | "review";

export interface Timing {
  leaseMs: number;
  pollMs: number;
  retryMs: number;
  reconcileMs: number;
  pollDeadlineMs: number;
}

/** Redis's time, in epoch milliseconds, with the configured waits. */
export interface Clock extends Timing {
  now: number;
}

export interface PricedRoute extends Route {
  amount: Micros;
  basis: "quoted" | "assumed" | "free";
}

/** One numbered request that may be charged. Its `amount` is what was reserved for it. */
export interface Send extends PricedRoute {
  number: number;
  generation: number;
  attempt: number;
  /** Its place among the purchase's routes. */
  route: number;
  /** Random: tells this send's intent from another with the same number. */
  nonce: string;
  at: number;
  address: string;
  /** The import whose catalog's budget pays. */
  payer: string;
  catalog: string;
  requestHash: string;
  reference?: string;
  /** The outputs that its request was made from. */
  sources?: UsedOutputs;
  /** Its reply is its result. The provider has no task, so `task` names the stored reply. */
  carriesResult?: true;
  /** The price that its import was planned with. */
  planned?: Micros;
  /** It left before the provider had reported what its route really costs. */
  trial?: true;
  outcome: "pending" | "unknown" | "accepted" | "refused" | "failed" | "void";
  task?: string;
  fault?: Fault;
  refunded?: boolean;
  /** What the provider says it cost. */
  cost?: Micros;
  /** A person or the policy allowed another send after this one. */
  authorised?: true;
  /** A person says that it was not charged. That holds only while its outcome is unknown. */
  struck?: true;
  /** A person named its task. It is confirmed where the provider showed that the task's request is this send's. */
  attached?: "confirmed" | "unconfirmed";
  /** Tasks that were attached to it by mistake. */
  detached?: string[];
  /** Its worker knows that the request never left, and could not store that. */
  unsent?: true;
  /** The task's last status, in the provider's spelling. */
  status?: string;
  /** Its receipt has been seen in storage. */
  witnessed?: true;
}

export interface Purchase {
  /** The plan's choice, then its fallbacks. */
  routes: PricedRoute[];
  /** Every send that may have been charged, and the latest whatever became of it. */
  sends?: Send[];
  /** The route of the next send. */
  route?: number;
  /** The number of the send whose task is being collected. */
  collecting?: number;
  /** Where several catalogs want the job: any of their budgets may pay. */
  catalogs?: string[];
  /** A video needs other purchases beside it, so its product's are paid for together or not at all. */
  chained?: true;
  /** The room that a budget keeps for it until it is sent. */
  promised?: { catalog: string; amount: Micros };
  /** While it is held for budget: what all of its product's purchases would cost each catalog. */
  needs?: [catalog: string, amount: Micros][];
  /** A person cancelled the job while a send was open. That takes effect if the send closes uncharged. */
  cancelWanted?: true;
}

/** One line of subtitles, in seconds from the start of the voice. */
export interface Cue {
  text: string;
  start: number;
  end: number;
}

/** A stored file that a job made or bought. The measures that its kind lacks are 0. */
export interface Output {
  key: string;
  sha256: string;
  bytes: number;
  duration: number;
  width: number;
  height: number;
  hasAudio: boolean;
  poster?: string;
  /** From the renderer: the second that makes the best poster. */
  posterAt?: number;
  /** What was found amiss as it was made or stored. */
  flaws?: string[];
  text?: string | string[];
  cues?: Cue[];
}

/** As much of an input's output as its dependents need. */
export interface UsedOutput extends Pick<Output, "key" | "sha256" | "text" | "cues"> {
  generation: number;
  duration?: number;
  /** It, or something that it was made from, is the sandbox's. */
  rehearsal?: true;
}

/** The outputs that a job is made from, by the name of the input that each came from. */
export type UsedOutputs = Record<string, UsedOutput>;

export const ACTIONS = [
  "approve",
  "reject",
  "reinstate",
  "regenerate",
  "edit",
  "redrive",
  "resubmit",
  "attach",
  "detach",
  "not_charged",
  "cancel",
] as const;
export type Action = (typeof ACTIONS)[number];

/** A decision names what the decider saw, so that applying it late, or again after a rebuild, cannot hit something newer. */
export interface Decision {
  number: number;
  action: Action;
  by: string;
  at: number;
  note?: string;
  generation: number;
  /** The last send that had left and been answered, or given up on. */
  send?: number;
  task?: string;
  /** The provider did not show that the attached task's request is the send's. */
  unconfirmed?: true;
  /** The sends that `not_charged` strikes. */
  struck?: number[];
  /** SHA-256. */
  output?: string;
  sources?: UsedOutputs;
  /** An approval of a stale job: its output is to count as made from `sources`. */
  waives?: true;
  /** What `edit` puts in the output's place. */
  edited?: Output;
  /** It allows another purchase after `send`. A redrive that only polls again does not, whatever the task comes to. */
  authorises?: true;
  wasComplete?: true;
  /** For a rejection: how the job had been waiting for a person. */
  waited?: Pick<Circumstances, "awaitsApproval" | "fault">;
  /** The job had an earlier output, which stays shown. */
  keepsEarlier?: true;
  /** An approval of a video that carried a rejection. It lifts that for the whole slot. */
  takesBack?: true;
  /** What it did. The job may have moved on between the decider's look and the write. Only the ledger has this. */
  effect?: "applied" | "deferred" | "none";
}

/** What describes a job's present state, and goes when it leaves that state. */
export interface Circumstances {
  /** When it next needs a worker. The due index is ahead of this once a lease is renewed or a poll is rescheduled. */
  dueAt?: number;
  lease?: { token: string; worker: string };
  hold?: "input" | "sample" | "budget" | "price";
  fault?: Fault;
  /** The step that `retry_wait` resumes, or that the job died in. */
  stage?: Stage;
  /** Passed the rules, and waits for a person's approval. */
  awaitsApproval?: true;
  endedBy?: "person" | "input" | "superseded" | "import" | "carried" | "unneeded";
  /** The rejection of another video in its slot that ended it. */
  carried?: Pick<Decision, "by" | "at" | "note"> & { job: string };
}

/**
 * What a slot has a job for. `wanted`: to be made. `sample`: to be made once a sample is released. `stopped`: to be
 * shown if it is finished, and not to be made. `kept`: as a stand-in, or while its product's price is in doubt.
 */
export type Use = "wanted" | "sample" | "stopped" | "kept";

/** Enough to make a job again from storage alone. */
export interface Seed<K extends Kind = Kind> extends Recipe<K> {
  id: string;
  catalog: string;
  product: string;
  template: string;
  /** The import whose policies govern the job, and whose budget is asked first. */
  owner: string;
  inputs?: Inputs;
  purchase?: Purchase;
}

export interface Job<K extends Kind = Kind> extends Seed<K>, Circumstances {
  state: State;
  since: number;
  generation: number;
  attempts: number;
  retries?: Partial<Record<ErrorClass, number>>;
  /** How many of each catalog's slots have it, for each use. A slot that has a video has its inputs too. */
  uses?: [catalog: string, use: Use, slots: number][];
  /** When its last slot stopped using it. */
  unusedSince?: number;
  /** The imports that count it by themselves: partial ones, and those from before there were slots. */
  imports?: string[];
  /** The import that it ended with. That goes on counting it until it is wanted again. */
  lastImport?: string;
  sources?: UsedOutputs;
  /** For a job that is paid for: what its inputs offer now, where that is not what it was made from. */
  stale?: UsedOutputs;
  output?: Output;
  /** The last complete output. It stays shown while a new one is made. */
  earlier?: Output;
  /** The jobs that are made from it, or the videos in its slot, have yet to follow its last change. */
  dependentsStale?: true;
  /** The number of the last stored decision that has been applied. */
  lastDecision?: number;
  /** Those decisions and what each did, so that they can be written back if storage loses them. */
  decisions?: Decision[];
}

export type PaidJob = Job & { purchase: Purchase };

export function isPaid(job: Job): job is PaidJob {
  return job.purchase !== undefined;
}

export function newJob(seed: Seed, now: number): Job {
  return { ...seed, state: "held", since: now, generation: 1, attempts: 0 };
}

export function seedOf({ kind, id, catalog, product, template, owner, spec, inputs, purchase }: Seed): Seed {
  return {
    kind,
    id,
    catalog,
    product,
    template,
    owner,
    spec,
    inputs,
    purchase: purchase && { routes: purchase.routes },
  };
}

export function inputIdsOf(job: Seed): string[] {
  return job.inputs ? Object.values(job.inputs) : [];
}

/** Grows with each new generation of an input. */
export function revisionOf(sources: UsedOutputs | undefined): number {
  return Object.values(sources ?? {}).reduce((sum, { generation }) => sum + generation, 0);
}

/** The output that feeds, links and dependents use now. */
export function shownOutput(job: Job): Output | undefined {
  return job.state === "complete" ? job.output : job.earlier;
}

export function labelOf(job: Seed): string {
  const { locale, ratio, variant } = describe(job);
  const kind = KINDS[job.kind].isInput && job.kind;
  return [job.catalog, job.product.slice(0, 80), job.template, kind, locale, ratio, variant]
    .filter(Boolean)
    .join(" · ");
}

export function moveTo<J extends Job>(job: J, state: State, now: number, circumstances: Circumstances = {}): J {
  const { dueAt, lease, hold, fault, stage, awaitsApproval, endedBy, carried, ...lasting } = job;
  return { ...lasting, state, since: now, ...circumstances } as J;
}

export function patchPurchase<J extends Job>(job: J, fields: Partial<Purchase>): J {
  return job.purchase ? { ...job, purchase: { ...job.purchase, ...fields } } : job;
}

export function markDependentsStale<J extends Job>(job: J): J {
  return KINDS[job.kind].isInput ? { ...job, dependentsStale: true } : job;
}

export function complete<J extends Job>(job: J, now: number): J {
  return markDependentsStale(moveTo({ ...job, earlier: undefined }, "complete", now));
}

/** Ends a job by a person's decision. Where that gives up a regeneration, the earlier output comes back instead. */
export function endByPerson<J extends Job>(before: J, state: "rejected" | "cancelled", now: number): J {
  const job = patchPurchase(before, { cancelWanted: undefined });
  if (job.earlier) return complete({ ...job, output: job.earlier }, now);
  return markDependentsStale(moveTo(job, state, now, { endedBy: "person" }));
}
