import type { Micros } from "../base/money.ts";
import type { Route, WantedClip, WantedVideo } from "../plan/wanted.ts";
import type { ErrorClass, Fault } from "./error-classes.ts";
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

/** One numbered request that may be charged. */
export interface Send extends PricedRoute {
  number: number;
  generation: number;
  attempt: number;
  /** Its place among the clip's routes. */
  route: number;
  /** Random: tells this send's intent from another with the same number. */
  mark: string;
  at: number;
  address: string;
  payer: string;
  catalog: string;
  requestHash: string;
  reference?: string;
  outcome: "pending" | "unknown" | "accepted" | "refused" | "failed" | "void";
  task?: string;
  fault?: Fault;
  refunded?: boolean;
  /** What the provider says it cost. */
  cost?: Micros;
  /** A person or the policy allowed another send after this one. */
  authorised?: true;
  /** Its worker knows that the request never left, and could not store that. */
  unsent?: true;
  /** The provider's last word for the task. */
  status?: string;
  /** Its receipt has been seen in storage. */
  witnessed?: true;
}

export interface Asset {
  key: string;
  sha256: string;
  bytes: number;
  duration: number;
  width: number;
  height: number;
  hasAudio: boolean;
  poster?: string;
}

/** The stored clip that a video is made from. */
export interface Source {
  generation: number;
  key: string;
  sha256: string;
}

/** What describes a job's present state, and goes when it leaves that state. */
export interface Circumstances {
  /** When it next needs a worker. The due index is ahead of this once a lease is renewed or a poll is put off. */
  dueAt?: number;
  lease?: { token: string; worker: string };
  hold?: "clip" | "sample" | "budget";
  fault?: Fault;
  /** The step that `retry_wait` resumes, or that the job died in. */
  stage?: Stage;
  /** Passed the rules, and waits for a person's approval. */
  awaitsApproval?: true;
  endedBy?: "person" | "clip" | "superseded" | "import";
}

interface Progress extends Circumstances {
  v: 1;
  state: State;
  since: number;
  generation: number;
  attempts: number;
  /** How many stored decisions have been applied. */
  decisions?: number;
  retries?: Partial<Record<ErrorClass, number>>;
  /** The imports that count it. */
  imports: string[];
  /** Those of them that have it outside their sample. */
  outsideSample?: string[];
  asset?: Asset;
}

/** Enough to make the job again from storage alone. `owner` pays for it, and its policies govern it. */
export type ClipSeed = Omit<WantedClip, "routes"> & { routes: PricedRoute[]; catalog: string; owner: string };
export type VideoSeed = WantedVideo & { owner: string };
export type Seed = ClipSeed | VideoSeed;

export interface Clip extends ClipSeed, Progress {
  /** Every send that may have been charged, and the latest whatever became of it. */
  sends?: Send[];
  /** The route of the next send. */
  route?: number;
  /** The number of the send whose task is being collected. */
  collecting?: number;
  /** The finished footage that `regenerate` set aside. Cancelling brings it back, while there is no new one. */
  earlier?: Asset;
  /** Where several catalogs want it: any of their budgets may pay. */
  catalogs?: string[];
  /** Its videos have yet to follow its last change. */
  videosBehind?: true;
}

export interface Video extends VideoSeed, Progress {
  source?: Source;
}

export type Job = Clip | Video;

export function newJob(seed: Seed, now: number): Job {
  return { ...seed, v: 1, state: "held", since: now, generation: 1, attempts: 0, imports: [] };
}

export function seedOf(job: Job): Seed {
  const { kind, id, catalog, product, template, owner } = job;
  const common = { id, catalog, product, template, owner };
  if (kind === "clip") return { kind, ...common, shot: job.shot, routes: job.routes };
  const { version, locale, ratio, variant, duration, clip, photos, captions, look } = job;
  return { kind, ...common, version, locale, ratio, variant, duration, clip, photos, captions, look };
}

export function moveTo<J extends Job>(job: J, state: State, now: number, circumstances: Circumstances = {}): J {
  const { dueAt, lease, hold, fault, stage, awaitsApproval, endedBy, ...lasting } = job;
  return { ...lasting, state, since: now, ...circumstances } as J;
}

export function shapeOf(job: Seed) {
  const { ratio, duration } = job.kind === "clip" ? job.shot : job;
  return { ratio, duration };
}

export function labelOf(job: Seed): string {
  const details = job.kind === "clip" ? ["clip", job.shot.ratio] : [job.locale, job.ratio, job.variant];
  return [job.product.slice(0, 80), job.template, ...details].join(" · ");
}
