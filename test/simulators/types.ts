import type { IncomingHttpHeaders } from "node:http";
import type { Picture } from "./outputs.ts";

export type Step = "upload" | "submit" | "poll" | "download" | "history" | "quote" | "account" | "model";

/** Answered in the provider's own words, with nothing done. */
export type Refusal = "rate_limit" | "bad_key" | "no_credit" | "bad_request" | "not_found";

export type CallFault =
  | Refusal
  /** Not at every provider: moderation as a 403, and an empty balance told inside a 200. */
  | ("flagged" | "no_credit_in_200")
  /** Kling's account faults that come as 429, and Runway's load shedding. */
  | ("account_blocked" | "in_arrears" | "address_not_listed" | "shed_502" | "shed_503")
  /** Nothing is done: HTTP 500; the connection is cut; a 307 to the file host. */
  | ("error" | "drop_request" | "redirect")
  /** The work is done, and then: the connection is cut; no answer ever; HTTP 500; 200 with `{}`; 200 with a page. */
  | ("drop_reply" | "hang" | "error_after" | "no_id" | "html")
  /** The work is done, and a gateway loses the reply: it answers 502 with a page, 503 in JSON, or 424. */
  | ("gateway_502" | "gateway_503" | "gateway_424")
  /** Half the body, and then the connection is cut, or stays silent. */
  | ("truncate" | "stall");

/** How an accepted task ends. `fail_5xx` is a failure told with an error status, where the provider does that.
 * `cancelled` is Atlas Cloud's and Replicate's, and `prompt_moderation` Runway's. */
export type Fate =
  | "succeed"
  | ("fail" | "fail_5xx" | "moderation" | "prompt_moderation" | "bad_params" | "cancelled")
  | ("unknown_status" | "forever" | "output_gone");

/** All may be changed while the simulator runs. */
export interface Options {
  key: string;
  /** How long tasks run. It applies to those under way too: Infinity holds them all, and 0 then ends them. */
  latencyMs: number;
  /** USD for a task. */
  price: number;
  /** By what is made, where that differs. */
  prices: Partial<Record<NonNullable<Order["makes"]> | "clip", number>>;
  /** USD that a chat reply reports. */
  chatCost?: number;
  /** What Kling takes a task's price from: a pack's units, or cash in a currency. */
  paysWith?: ("unit" | "USD" | "CNY")[];
  /** What Replicate runs the model as. An official model by default. */
  hosting?: "official" | "community" | "private" | "deployment";
  /** A chat's reply. */
  writer(task: Task): string | { content: string | null; finish_reason?: string; refusal?: string };
  photoColor: string;
  /** USD. A charge lowers it and a refund raises it. */
  balance: number;
  quote: boolean;
  history: boolean;
  historyLagMs: number;
  /** From the poll that gave the link. */
  linkLifetimeMs: number;
  /** Equal bytes get one URL, whatever their file name. */
  dedupeUploads: boolean;
  /** The output's short side in pixels. */
  outputSide: number;
  picture: Picture;
  /** Makes the outputs of new tasks this much longer. */
  paddingBytes: number;
}

/** What a submit asked for, in no provider's format. */
export interface Order {
  /** Left out for a clip. */
  makes?: "text" | "check" | "image" | "speech";
  /** How many a chat was shown. */
  pictures?: number;
  model: string;
  prompt: string;
  duration?: number;
  /** Left out, the output follows the photo. */
  ratio?: string;
  /** A URL of this simulator's, or the photo itself. */
  image?: string | Buffer;
  /** The model's input as it was sent. */
  input: Record<string, unknown>;
  externalId?: string;
}

export interface Task extends Omit<Order, "image"> {
  id: string;
  ratio: string;
  /** Undefined for a photo that the simulator was never given. */
  imageSha256?: string;
  outputSha256: string;
  createdAt: number;
  fate: Fate;
  price: number;
  polls: number;
  downloads: number;
  charged: true;
  refunded: boolean;
}

/** An entry of the request log. */
export interface Call {
  /** Undefined for a path that the provider does not have. */
  step?: Step;
  host: "api" | "files";
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  at: number;
  /** A submit's parsed JSON. */
  body?: unknown;
  /** The task that is asked about, or, once a submit is accepted, the one it made. */
  task?: Task;
  fault?: CallFault;
}

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  /** Sent as JSON unless it is a Buffer. */
  body?: unknown;
}

export interface Incoming {
  call: Call;
  /** The groups of the route's pattern. */
  params: Record<string, string>;
  query: URLSearchParams;
  bytes: Buffer;
  // biome-ignore lint/suspicious/noExplicitAny: each simulator checks its own wire format
  json: any;
}

export interface Route {
  step: Step;
  /** The file host asks for no key. */
  host?: "files";
  method: string;
  /** A group named `task` selects the task. */
  path: RegExp;
  /** A query parameter that must be there. */
  query?: string;
  handle(incoming: Incoming): Reply | Promise<Reply>;
}

/** One provider's wire format. */
export interface Wire {
  variablePrefix: string;
  basePath?: string;
  scheme: string;
  newId(): string;
  refusals: Record<Refusal, Reply> & Partial<Record<CallFault, Reply>>;
  /** The endings for which the provider is known to give the money back. */
  refunds: Fate[];
  routes: Route[];
}
