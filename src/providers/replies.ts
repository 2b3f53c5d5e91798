import { z } from "zod";
import type { ErrorClass } from "../lifecycle/error-classes.ts";

const MAX_RETRY_AFTER_MS = 3_600_000;
/** What providers document for a request that they turn down. A gateway can send other 4xx after passing it on. */
const REFUSALS = [400, 401, 402, 403, 404, 405, 413, 422, 429, 451];

export interface ApiReply {
  status: number;
  ok: boolean;
  /** Undefined where the body is not JSON. */
  json: unknown;
  body: Buffer;
  headers: Record<string, string | undefined>;
}

/** An optional field. A value of another form is dropped, and the rest of the reply is still read. */
export function lenient<T extends z.ZodType>(schema: T) {
  return schema.optional().catch(undefined);
}

/** The entries of a list that have this form. */
export function listOf<T extends z.ZodType>(schema: T) {
  return z.array(lenient(schema)).transform((items) => items.filter((item) => item !== undefined));
}

export const taskId = z.string().min(1).max(200);
export const isoTime = z.string().transform(Date.parse).pipe(z.number());
export const amount = z.union([z.number().nonnegative(), z.string().regex(/^\d+(\.\d+)?$/)]);
export const link = z.string().min(1);
/** One link, or the first of a list. */
export const firstLink = z.union([link, z.array(link).transform((links) => links[0])]);

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The words in an error, however the provider nests them. Other fields are left out, since they may echo the input. */
export function reasonIn(value: unknown, depth = 4): string {
  if (typeof value === "string") return value;
  if (typeof value !== "object" || value === null || depth === 0) return "";
  if (Array.isArray(value)) return value.map((item) => reasonIn(item, depth - 1)).join("; ");
  const { msg, message, detail, error, title } = value as Record<string, unknown>;
  return [msg, message, detail, error, title].map((part) => reasonIn(part, depth - 1)).find(Boolean) ?? "";
}

export function soundsLikeModeration(reason: string): boolean {
  return /nsfw|moderation|sensitive|safety|content.policy|risk.control|flagged/i.test(reason);
}

/** Whether bytes that should start a media file are HTML, JSON or nothing. */
export function isPageOrEmpty(start: string): boolean {
  return /^\s*([<{]|$)/.test(start);
}

/** What an HTTP status means at most providers. */
export function classOfStatus({ status, json }: ApiReply): ErrorClass {
  if (status === 429) return "rate_limit";
  if (status === 402) return "balance";
  if (status === 401 || status === 403 || status === 451) return "auth";
  if (!isClientError(status)) return "network";
  return soundsLikeModeration(reasonIn(json)) ? "moderation" : "invalid_request";
}

/** 408 and 499 are timeouts, and say nothing about the request. */
export function isClientError(status: number): boolean {
  return status >= 400 && status < 500 && status !== 408 && status !== 499;
}

/** Whether the status shows that a paid request was turned down before any work began. */
export function isRefusal(status: number): boolean {
  return REFUSALS.includes(status);
}

export function retryAfterMs({ headers }: ApiReply): number | undefined {
  const value = headers["retry-after"] ?? "";
  const wait = /^\d+(\.\d+)?$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return wait > 0 ? Math.min(Math.ceil(wait), MAX_RETRY_AFTER_MS) : undefined;
}
