import type { Dispatcher, FormData } from "undici";
import { Conflict, messageOf, NotFound, Refusal, Unreachable } from "../base/errors.ts";

let dispatcher: Dispatcher | undefined;

/** A write may be a dry run that fetches every image, or an audit that reads every video. */
const ANSWER_MS = { GET: 120_000, POST: 3600_000 };

export interface ClientOptions {
  /** Where `reelqueue serve` is reached. */
  server: string;
  token: string;
  /** A name for the ledger, which records it beside the token's role. */
  actor?: string;
}

interface Payload {
  query?: object;
  json?: object;
  body?: FormData | Uint8Array;
  headers?: Record<string, string>;
}

export type Send = <Answer>(method: "GET" | "POST", path: string, payload?: Payload) => Promise<Answer>;

export function givenEntries(values: object = {}): [string, string][] {
  return Object.entries(values).flatMap(([name, value]): [string, string][] =>
    value === undefined || (Array.isArray(value) && value.length === 0) ? [] : [[name, String(value)]],
  );
}

function errorFor(status: number, detail: string): Error {
  if (status === 404) return new NotFound(detail);
  if (status === 409) return new Conflict(detail);
  if (status > 500) return new Unreachable(detail);
  return status === 500 ? new Error(detail) : new Refusal(detail);
}

/** Sends API requests, and turns a problem back into the error that the operation threw. It never repeats one. */
export function transport({ server, token, actor }: ClientOptions): Send {
  const base = URL.parse(server);
  if (!base || !/^https?:$/.test(base.protocol))
    throw new Refusal("The server must be an http(s) URL, such as http://127.0.0.1:3000.");
  if (!/^[\x20-\x7e]+$/.test(token?.trim() ?? ""))
    throw new Refusal("The token is missing, or is not printable ASCII.");
  const identity = {
    authorization: `Bearer ${token.trim()}`,
    ...(actor && { "x-reelqueue-actor": encodeURIComponent(actor) }),
  };

  return async (method, path, { query, json, body, headers } = {}) => {
    // Not the built-in fetch, which gives up on any answer after five minutes.
    const { Agent, request } = await import("undici");
    // The global one may be Node's own copy of undici, which cannot send this copy's forms.
    dispatcher ??= new Agent();
    const url = new URL(`${base.pathname.replace(/\/+$/, "")}/api${path}`, base.origin);
    url.search = new URLSearchParams(givenEntries(query)).toString();
    const unreachable = (error: NodeJS.ErrnoException): never => {
      throw new Unreachable(`Cannot reach the server at ${base.origin} (${messageOf(error) || error.code}).`);
    };
    const reply = await request(url, {
      dispatcher,
      method,
      headers: {
        ...identity,
        accept: "application/json",
        ...(json && { "content-type": "application/json" }),
        ...headers,
      },
      body: json ? JSON.stringify(json) : body,
      headersTimeout: ANSWER_MS[method],
    }).catch(unreachable);
    return answerIn(reply, base.origin, unreachable);
  };
}

async function answerIn(reply: Dispatcher.ResponseData, origin: string, unreachable: (error: Error) => never) {
  const [status, type] = [reply.statusCode, String(reply.headers["content-type"])];
  if (status === 200 && type === "application/zip") return reply.body;
  const text = await reply.body.text().catch(unreachable);

  if (status < 300 && type.startsWith("application/json")) return JSON.parse(text);
  if (type.startsWith("application/problem+json")) {
    const problem = JSON.parse(text);
    // A rejected file is an import too, and the operation returns it.
    if (status === 422 && problem.import) return problem.import;
    throw errorFor(status, problem.detail);
  }
  const hint = reply.headers.location
    ? `It redirects to ${reply.headers.location}.`
    : "Check the address and any proxy.";
  const Failure = status >= 500 ? Unreachable : Refusal;
  throw new Failure(`${origin} answered ${status}, and not as a reelqueue server does. ${hint}`);
}
