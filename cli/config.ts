import { join, resolve } from "node:path";
import { z } from "zod";
import { Refusal } from "../src/base/errors.ts";
import type { Settings } from "../src/runtime/context.ts";

export const DEFAULT_PREFIX = "reelqueue";
export const DEFAULT_DATA_DIR = ".reelqueue";

/** Node's timers overflow beyond this. */
const LONGEST_WAIT_MS = 2 ** 31 - 1;

const wholeNumber = (least: number) =>
  z.coerce
    .number({ error: "must be a whole number" })
    .int("must be a whole number")
    .min(least, `must be at least ${least}`)
    .max(LONGEST_WAIT_MS, `must be at most ${LONGEST_WAIT_MS}`);
const webAddress = z.url({ protocol: /^https?$/, error: "must be an http(s) URL" });
/** A proxy is often given with no scheme. Its login is percent-encoded. */
const proxyAddress = z
  .string()
  .transform((text) => (text.includes("://") ? text : `http://${text}`))
  .pipe(webAddress.refine(isDecodable, "must have a % in its login written as %25"));

const environment = z.object({
  REDIS_URL: z.string().optional(),
  REELQUEUE_DATA_DIR: z.string().optional(),
  REELQUEUE_PREFIX: z
    .string()
    .regex(/^[a-z0-9][\w-]{0,39}$/i, "must be up to 40 letters, digits, - and _")
    .default(DEFAULT_PREFIX),
  S3_ENDPOINT: webAddress.optional(),
  S3_BUCKET: z.string().optional(),
  S3_ACCESS_KEY: z.string().optional(),
  S3_SECRET_KEY: z.string().optional(),
  S3_SESSION_TOKEN: z.string().optional(),
  S3_ROLE: z.enum(["web-identity", "container", "instance"], "must be web-identity, container or instance").optional(),
  S3_REGION: z.string().optional(),
  HTTP_PROXY: proxyAddress.optional(),
  HTTPS_PROXY: proxyAddress.optional(),
  NO_PROXY: z.string().default(""),
  REELQUEUE_ALLOW_HOSTS: z.string().default(""),
  REELQUEUE_LEASE_MS: wholeNumber(100).default(30_000),
  REELQUEUE_POLL_MS: wholeNumber(1).default(3000),
  REELQUEUE_RETRY_MS: wholeNumber(1).default(2000),
  REELQUEUE_RECONCILE_MS: wholeNumber(0).default(600_000),
  REELQUEUE_POLL_DEADLINE_MS: wholeNumber(1).default(3_600_000),
  REELQUEUE_SUBMIT_TIMEOUT_MS: wholeNumber(1).default(60_000),
  REELQUEUE_ARCHIVE_MS: wholeNumber(0).default(300_000),
  REELQUEUE_MAX_IN_FLIGHT: wholeNumber(1).default(20),
  REELQUEUE_SUBMITS_PER_SECOND: z.coerce.number({ error: "must be a number" }).positive("must be above 0").optional(),
  REELQUEUE_OPERATOR_TOKEN: z.string().optional(),
  REELQUEUE_MARKETING_TOKEN: z.string().optional(),
  REELQUEUE_READ_TOKEN: z.string().optional(),
  REELQUEUE_TOKEN: z.string().optional(),
  REELQUEUE_SERVER: webAddress.optional(),
  REELQUEUE_WEBHOOK_URL: webAddress.optional(),
  REELQUEUE_WEBHOOK_SECRET: z
    .string()
    .refine(
      (secret) =>
        z
          .base64()
          .min(4)
          .safeParse(secret.replace(/^whsec_/, "")).success,
      'must be base64, after an optional whsec_. Make one with: echo "whsec_$(openssl rand -base64 32)"',
    )
    .optional(),
  REELQUEUE_PUBLIC_URL: webAddress.optional(),
  REELQUEUE_LOG_LEVEL: z.enum(["debug", "info", "warn", "error", "silent"]).optional(),
});

type Variables = z.output<typeof environment>;

export type Config = ReturnType<typeof readConfig>;

export function readConfig(env: Record<string, string | undefined> = process.env) {
  // Compose files and shells leave unset variables empty.
  const given: Record<string, string> = Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : [])),
  );
  const parsed = environment.safeParse({
    ...given,
    // Other tools read these in lower case first.
    HTTP_PROXY: given.http_proxy ?? given.HTTP_PROXY,
    HTTPS_PROXY: given.https_proxy ?? given.HTTPS_PROXY,
    NO_PROXY: [given.no_proxy, given.NO_PROXY].join(),
  });
  if (!parsed.success) {
    throw new Refusal(parsed.error.issues.map(({ path, message }) => `${String(path[0])}: ${message}`).join("\n"));
  }
  const variables = parsed.data;
  const dataDir = resolve(variables.REELQUEUE_DATA_DIR ?? DEFAULT_DATA_DIR);
  const s3 = s3Of(variables, given);
  const webhook = variables.REELQUEUE_WEBHOOK_URL
    ? together(variables, ["REELQUEUE_WEBHOOK_URL", "REELQUEUE_WEBHOOK_SECRET"])
    : undefined;
  const settings: Settings = {
    leaseMs: variables.REELQUEUE_LEASE_MS,
    pollMs: variables.REELQUEUE_POLL_MS,
    retryMs: variables.REELQUEUE_RETRY_MS,
    reconcileMs: variables.REELQUEUE_RECONCILE_MS,
    pollDeadlineMs: variables.REELQUEUE_POLL_DEADLINE_MS,
    archiveMs: variables.REELQUEUE_ARCHIVE_MS,
    maxInFlight: variables.REELQUEUE_MAX_IN_FLIGHT,
    submitsPerSecond: variables.REELQUEUE_SUBMITS_PER_SECOND,
    tmpDir: join(dataDir, "tmp"),
    publicUrl: variables.REELQUEUE_PUBLIC_URL?.replace(/\/+$/, ""),
    webhook: webhook && { url: webhook.REELQUEUE_WEBHOOK_URL, secret: webhook.REELQUEUE_WEBHOOK_SECRET },
  };
  return {
    /** For the providers, which read their own keys and addresses. */
    env,
    settings,
    dataDir,
    isDataDirGiven: variables.REELQUEUE_DATA_DIR !== undefined,
    redisUrl: variables.REDIS_URL,
    prefix: variables.REELQUEUE_PREFIX,
    s3,
    proxies: {
      http: variables.HTTP_PROXY,
      https: variables.HTTPS_PROXY,
      except: variables.NO_PROXY.split(/[\s,]/).filter(Boolean),
    },
    allowHosts: variables.REELQUEUE_ALLOW_HOSTS.split(",").filter((host) => host.trim()),
    submitTimeoutMs: variables.REELQUEUE_SUBMIT_TIMEOUT_MS,
    logLevel: variables.REELQUEUE_LOG_LEVEL,
    tokens: {
      operator: variables.REELQUEUE_OPERATOR_TOKEN,
      marketing: variables.REELQUEUE_MARKETING_TOKEN,
      read: variables.REELQUEUE_READ_TOKEN,
    },
    remote: { server: variables.REELQUEUE_SERVER, token: variables.REELQUEUE_TOKEN },
  };
}

/** A role goes before keys, since Compose always sets those of its own S3 server. */
function s3Of(variables: Variables, given: Record<string, string>) {
  const kind = variables.S3_ROLE;
  const s3 = together(variables, [
    "S3_ENDPOINT",
    "S3_BUCKET",
    ...(kind ? (["S3_ROLE"] as const) : (["S3_ACCESS_KEY", "S3_SECRET_KEY"] as const)),
  ]);
  if (!s3) return undefined;
  const place = { endpoint: s3.S3_ENDPOINT, bucket: s3.S3_BUCKET, region: s3.S3_REGION };
  if (kind) return { ...place, role: { kind, variables: given } };
  return { ...place, accessKey: s3.S3_ACCESS_KEY, secretKey: s3.S3_SECRET_KEY, sessionToken: s3.S3_SESSION_TOKEN };
}

function isDecodable(text: string): boolean {
  try {
    decodeURIComponent(text);
    return true;
  } catch {
    return false;
  }
}

/** All of them or none. Half an S3 set-up must not fall back to the disk, where the intents of past sends are missing. */
function together<Name extends keyof Variables>(variables: Variables, names: Name[]) {
  const missing = names.filter((name) => variables[name] === undefined);
  if (missing.length === names.length) return undefined;
  const set = names.find((name) => !missing.includes(name));
  if (missing.length > 0) throw new Refusal(`${set} is set, so ${missing.join(" and ")} must be set too.`);
  return variables as Variables & Record<Name, string>;
}
