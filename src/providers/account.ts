import { FormData } from "undici";
import type { z } from "zod";
import { messageOf } from "../base/errors.ts";
import { type ErrorClass, type Fault, FaultError } from "../lifecycle/error-classes.ts";
import type { FetchOptions, HttpClient, HttpReply } from "../net/http-client.ts";
import type { PostResult } from "../net/single-post.ts";
import type { PreparedSubmit, Provider, ProviderRules, Reply, SubmitOutcome, TaskStatus } from "./contract.ts";
import { redact } from "./redact.ts";
import {
  type ApiReply,
  classOfStatus,
  isClientError,
  isRefusal,
  parseJson,
  reasonIn,
  retryAfterMs,
  soundsLikeModeration,
} from "./replies.ts";

/** A page of history holds a hundred requests, and other tools on the same account may inline their photos. */
const MAX_REPLY_BYTES = 64 * 1024 * 1024;
const UPLOAD_TIMEOUT_MS = 120_000;
const ACCOUNT_FAULTS: ErrorClass[] = ["auth", "balance", "rate_limit"];

/** All that is particular to one paid provider. */
export interface Adapter {
  /** As messages name it. */
  title: string;
  /** The start of its `_API_KEY` and `_BASE_URL` variables. */
  variablePrefix: string;
  /** The key variable of the provider's own tools, where that differs. */
  customaryKeyVariable?: string;
  /** Used when no base URL is set. Where it has a path, so may that. */
  address: string;
  rules: ProviderRules;
  headers(key: string): Record<string, string>;
  /** For error replies that do not mean what their HTTP status usually does. */
  classify?(reply: ApiReply): ErrorClass | undefined;
  /** For error replies to a paid request, where the provider's word on charging differs from `isRefusal`. */
  judge?(reply: ApiReply, account: Account): "refused" | "failed" | undefined;
  connect(account: Account): Omit<Provider, "address" | "download">;
}

/** Reads a paid request's 2xx reply. Undefined where it has no task id or result. */
type ReplyReader = (reply: ApiReply) => SubmitOutcome | undefined;

export interface AccountSettings {
  address: string;
  key: string | undefined;
  http: HttpClient;
  submitTimeoutMs: number;
}

/** One key at one address. The only code that sends a key, and the only code that judges a paid request. */
export class Account {
  readonly #adapter: Adapter;
  readonly #settings: AccountSettings;

  constructor(adapter: Adapter, settings: AccountSettings) {
    this.#adapter = adapter;
    this.#settings = settings;
  }

  get address(): string {
    return this.#settings.address;
  }

  /** False where a base URL names a gateway, or another server with the same protocol. */
  get isDirect(): boolean {
    return this.address === this.#adapter.address;
  }

  /**
   * A free call with the key: a GET, or a POST when there is a body. Any status is a reply.
   * `host` is another origin of the provider's API; a configured base URL stands in for it too.
   */
  async call(path: string, { body, host }: { body?: object; host?: string } = {}): Promise<ApiReply> {
    const origin = host && this.isDirect ? host : this.address;
    const options = { headers: this.#headers(), trustedOrigin: new URL(origin).origin, followRedirects: false };
    if (!body) return this.#fetch(origin + path, options);
    if (body instanceof FormData) {
      return this.#fetch(origin + path, { ...options, method: "POST", body, timeoutMs: UPLOAD_TIMEOUT_MS });
    }
    const headers = { ...options.headers, "content-type": "application/json" };
    return this.#fetch(origin + path, { ...options, method: "POST", headers, body: JSON.stringify(body) });
  }

  /** Sends a file, without the key, to a URL that the provider named. */
  async upload(url: string, options: Pick<FetchOptions, "method" | "headers" | "body">): Promise<void> {
    const trustedOrigin = this.#settings.address;
    const reply = await this.#fetch(url, { ...options, trustedOrigin, timeoutMs: UPLOAD_TIMEOUT_MS });
    // That host never saw the key, so even its 403 says nothing about the account.
    if (!reply.ok) throw this.error("network", `Its upload host answered HTTP ${reply.status}`);
  }

  /** The body of a successful reply. Anything else is thrown with its class. */
  read<T>(reply: ApiReply, schema: z.ZodType<T>): T {
    if (!reply.ok) throw new FaultError(this.faultOf(reply));
    const parsed = schema.safeParse(reply.json);
    if (!parsed.success) throw this.error("network", `Unexpected reply: ${describe(reply)}`);
    return parsed.data;
  }

  /** As `read`, for a reply about a paid task: an HTTP error must not be taken for the task's own failure. */
  readTask<T>(reply: ApiReply, schema: z.ZodType<T>): T {
    if (reply.ok || ACCOUNT_FAULTS.includes(this.faultOf(reply).class)) return this.read(reply, schema);
    throw this.error(reply.status === 404 ? "task_missing" : "network", describe(reply));
  }

  /** Whether an endpoint that some accounts lack is closed to this one. */
  lacks(reply: ApiReply): boolean {
    return isClientError(reply.status) && reply.status !== 429;
  }

  /** Whether the reply to a free call shows that the key works. Undefined where the endpoint is closed to it. */
  keyWorks(reply: ApiReply): boolean | undefined {
    if (reply.ok || reply.status === 401) return reply.ok;
    if (this.lacks(reply)) return undefined;
    throw new FaultError(this.faultOf(reply));
  }

  /** A paid request whose reply names a task. */
  prepareSubmit(path: string, body: object, task: z.ZodType<string>): Promise<PreparedSubmit["send"]> {
    return this.prepareCall(path, body, ({ json }) => {
      const id = task.safeParse(json).data;
      return id ? { outcome: "accepted", task: id } : undefined;
    });
  }

  /** Serialises a paid request and connects, so that `send` has only to write it. */
  async prepareCall(path: string, body: object, read: ReplyReader): Promise<PreparedSubmit["send"]> {
    const { address, http, submitTimeoutMs } = this.#settings;
    const post = await http
      .openSinglePost(new URL(address + path), {
        headers: { ...this.#headers(), "content-type": "application/json" },
        body: Buffer.from(JSON.stringify(body)),
        maxBytes: MAX_REPLY_BYTES,
        timeoutMs: submitTimeoutMs,
      })
      .catch((error) => this.#unreachable(error));

    let outcome: Promise<SubmitOutcome> | undefined;
    return (onSent) => {
      if (outcome) onSent();
      outcome ??= post(onSent).then((result) => this.#judge(result, read));
      return outcome;
    };
  }

  /** What the attempt's record keeps of a poll. */
  observed(reply: ApiReply, status: string): Reply & { status: string } {
    return { ...this.#trace(reply), status: this.#redact(status).slice(0, 60) };
  }

  fault(errorClass: ErrorClass, reason: string): Fault {
    return { class: errorClass, message: this.#redact(`${this.#adapter.title}: ${reason || "No reason was given"}`) };
  }

  /** For a model that failed, where only the provider's words tell moderation from other causes. */
  modelFault(reason: string): Fault {
    return this.fault(soundsLikeModeration(reason) ? "moderation" : "provider_failed", reason);
  }

  /** For a task that succeeded, and so was charged, but has no output. */
  outputGone(reason = "The task succeeded but has no output"): Omit<TaskStatus & { phase: "failed" }, "status"> {
    return { phase: "failed", fault: this.fault("output_gone", reason), refunded: false };
  }

  error(errorClass: ErrorClass, reason: string): FaultError {
    return new FaultError(this.fault(errorClass, reason));
  }

  faultOf(reply: ApiReply): Fault {
    const fault = this.fault(this.#adapter.classify?.(reply) ?? classOfStatus(reply), describe(reply));
    const wait = retryAfterMs(reply);
    return wait ? { ...fault, retryAfterMs: wait } : fault;
  }

  #judge(post: PostResult, read: ReplyReader): SubmitOutcome {
    if (post.result === "unsent") return { outcome: "refused", fault: this.fault("network", post.message) };
    if (post.result === "unanswered") {
      return { outcome: "unknown", message: this.fault("unknown_submit", post.message).message };
    }
    const reply = apiReply(post.reply);
    const trace = this.#trace(reply);
    const outcome = reply.ok ? read(reply) : undefined;
    if (outcome) return { ...trace, ...outcome };
    const verdict = this.#adapter.judge?.(reply, this) ?? (isRefusal(reply.status) && "refused");
    if (verdict) return { ...trace, outcome: verdict, fault: this.faultOf(reply) };
    return {
      ...trace,
      outcome: "unknown",
      message: this.fault("unknown_submit", `No task id or result in ${describe(reply)}`).message,
    };
  }

  #trace({ status, headers, json }: ApiReply): Reply {
    const id = headers["x-request-id"] ?? headers["x-fal-request-id"] ?? (json as { request_id?: unknown })?.request_id;
    return { httpStatus: status, ...(typeof id === "string" && { requestId: this.#redact(id).slice(0, 100) }) };
  }

  #headers(): Record<string, string> {
    const { key } = this.#settings;
    const variable = `${this.#adapter.variablePrefix}_API_KEY`;
    if (!key) throw this.error("auth", `No key. Set ${variable}.`);
    if (!/^[!-~]+$/.test(key)) throw this.error("auth", `${variable} holds a space or a character that no key has.`);
    return { accept: "application/json", ...this.#adapter.headers(key) };
  }

  #fetch(url: string, options: Omit<FetchOptions, "maxBytes">): Promise<ApiReply> {
    return this.#settings.http
      .fetch(url, { ...options, maxBytes: MAX_REPLY_BYTES })
      .then(apiReply, (error) => this.#unreachable(error));
  }

  #unreachable(error: unknown): never {
    throw this.error("network", messageOf(error));
  }

  #redact(text: string): string {
    return redact(text, this.#settings.key);
  }
}

/** A multipart body whose last part is the photo, named after the send. */
export function photoForm(field: string, jpeg: Buffer, nonce: string, fields: Record<string, string> = {}): FormData {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  form.append(field, new Blob([new Uint8Array(jpeg)], { type: "image/jpeg" }), `${nonce}.jpg`);
  return form;
}

function apiReply({ status, headers, body }: HttpReply): ApiReply {
  return { status, headers, body, ok: status >= 200 && status < 300, json: parseJson(body.toString()) };
}

function describe({ status, json }: ApiReply): string {
  const reason = json === undefined ? "the body is not JSON" : reasonIn(json);
  return reason ? `HTTP ${status}, ${reason}` : `HTTP ${status}`;
}
