import type { Micros } from "../base/money.ts";
import type { Fault } from "../lifecycle/error-classes.ts";
import type { Cue } from "../lifecycle/job.ts";
import type { Capability } from "../lifecycle/kinds.ts";
import type { ChatReply } from "../lifecycle/replies.ts";
import type { Route, Shot, TextOrder } from "../plan/wanted.ts";

type Asking = Pick<Route, "model" | "params"> & { prompt: string };

export type ClipRequest = Asking & Omit<Shot, "late">;
export type ImageRequest = Asking & { image: string };
export type SpeechRequest = Asking & { locale: string };
/** `order` is there where a text is asked for, and not a verdict. */
export type ChatRequest = Asking & { instructions?: string; maxTokens: number; order?: TextOrder };

/** A request before any product is chosen: enough to check and to price. */
export type ClipShape = Omit<ClipRequest, "prompt" | "image">;

export interface Reply {
  httpStatus?: number;
  /** The provider's own id for the HTTP request, for its support desk. */
  requestId?: string;
  /** What the provider says it cost. */
  cost?: Micros;
  usage?: Record<string, string | number>;
}

export type SubmitOutcome = Reply &
  (
    | { outcome: "accepted"; task: string }
    /** The reply is the result, and the provider keeps no copy. */
    | { outcome: "answered"; result: Buffer | ChatReply }
    /** The model started and then failed. It may have been charged. */
    | { outcome: "failed"; fault: Fault }
    /** The provider turned it down before any work began, or no connection was made. Nothing was charged. */
    | { outcome: "refused"; fault: Fault }
    /** All else. It may have been charged. */
    | { outcome: "unknown"; message: string }
  );

export interface PreparedSubmit {
  /**
   * What `findSubmissions` will know this send by. It is stored, so it holds no signed URL or image data.
   * Absent where the provider has no lookup.
   */
  reference?: string;
  carriesResult?: true;
  /**
   * Makes the paid request, exactly once, and never throws.
   * Calls `onSent` as soon as the whole request is with the operating system.
   */
  send(onSent: () => void): Promise<SubmitOutcome>;
}

export type TaskStatus = Reply & {
  /** The provider's own word, for the poll history. */
  status: string;
} & (
    | { phase: "running" }
    | { phase: "succeeded"; link: string; timings?: Cue[] }
    /** Final. `refunded` only where the provider says so, in this reply or as its rule. */
    | { phase: "failed"; fault: Fault; refunded: boolean }
  );

export interface LostSend {
  reference: string;
  model: string;
  /** Epoch milliseconds, shortly before the request left. */
  at: number;
  /** The tasks of its job's other sends. They are ruled out, since their requests may be identical. */
  others?: string[];
}

/** Whether `task` came from one of a job's sends. */
export interface TaskQuestion {
  task: string;
  model: string;
  prompt: string;
  references: string[];
  /** Epoch milliseconds, shortly before the first of those sends left. */
  since: number;
}

/** What a provider can make. Needs no account and no network. */
export interface ProviderRules {
  makes: Capability[];
  /** For providers that put a model's name in a path, which a plan must not be able to leave. */
  names?: { pattern: RegExp; example: string };
  /** Why the model cannot make a clip of this shape; empty when it can, or when the model is not listed. */
  problems?(shape: ClipShape): string[];
  limits?(model: string): { minImageSide: number; maxPromptLength: number };
  free: boolean;
  /** Its finished tasks can say what they cost. */
  reportsCost?: true;
  /** The provider's documented limit, where it has one. */
  submitsPerSecond?: number;
  /** The shortest wait between two polls of a task, where the provider asks for one. */
  minPollMs?: number;
}

/** One account at one address. Every method but `send` is free, may be repeated, and fails with a `FaultError`. */
export interface Provider {
  /** Increase it when the adapter changes what it sends. */
  version: number;
  address: string;
  /** Undefined where the provider gives no quote for this shape. */
  quote?(shape: ClipShape): Promise<Micros | undefined>;
  /** These upload the photo and build the request. `nonce` is random and unique to this send. */
  prepareClip?(request: ClipRequest, jpeg: Buffer, nonce: string): Promise<PreparedSubmit>;
  prepareImage?(request: ImageRequest, jpeg: Buffer, nonce: string): Promise<PreparedSubmit>;
  prepareSpeech?(request: SpeechRequest): Promise<PreparedSubmit>;
  prepareChat?(request: ChatRequest, jpegs: Buffer[]): Promise<PreparedSubmit>;
  poll(task: string, model: string): Promise<TaskStatus>;
  /** Streams a finished task's output into `file`, checking its length. */
  download(link: string, file: string, signal: AbortSignal): Promise<void>;
  /** Reference → task id, for each send with exactly one match. A send with no match may still have a task. */
  findSubmissions?(sends: LostSend[]): Promise<Map<string, string>>;
  /** Compares a task's request with what was sent. Undefined where the provider does not show enough of it. */
  compareTask?(question: TaskQuestion): Promise<"same" | "different" | undefined>;
  /** Undefined where the provider has no way to tell. */
  keyWorks(): Promise<boolean | undefined>;
  /** What is left on the account. Undefined where this key may not read it. */
  balance?(): Promise<Micros | undefined>;
}
