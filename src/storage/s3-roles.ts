import { readFile } from "node:fs/promises";
import { z } from "zod";
import { messageOf, Refusal } from "../base/errors.ts";
import { createHttpClient, type FetchOptions } from "../net/http-client.ts";
import type { Proxies } from "../net/proxy.ts";
import type { TemporaryKeys } from "./s3-credentials.ts";

/*
 * minio's IamAwsProvider would not do: it misreads the access key of container and instance roles, has no timeout,
 * and falls back to the instance's metadata address unasked.
 */

export interface S3Role {
  kind: keyof typeof SOURCES;
  /** Holds AWS's own variables. */
  variables: Record<string, string>;
}

type Ask = (url: string, options?: Pick<FetchOptions, "method" | "headers" | "body">) => Promise<string>;
/** Checks its variables at once, and sends nothing until the returned function is called. */
type Source = (variables: unknown, proxies: Proxies) => () => Promise<unknown>;

const INSTANCE_METADATA = "http://169.254.169.254";
const CONTAINER_METADATA = "http://169.254.170.2";
/** Over plain HTTP, a container's token may go only to this machine and to the agents of ECS and EKS. */
const SAFE_FOR_TOKEN =
  /^(https:|http:\/\/(localhost|127(\.\d+){3}|169\.254\.170\.23?|\[::1\]|\[fd00:ec2::23\])(:\d+)?\/)/;

const required = z.string("must be set");
const address = z.url({ protocol: /^https?$/, normalize: true, error: "must be an http(s) URL" });

const issuedKeys = z.object({
  AccessKeyId: z.string().min(1),
  SecretAccessKey: z.string().min(1),
  Token: z.string().min(1),
  Expiration: z.iso.datetime({ offset: true }),
});

const webIdentity: Source = (variables, proxies) => {
  const env = z
    .object({
      AWS_WEB_IDENTITY_TOKEN_FILE: required,
      AWS_ROLE_ARN: required,
      AWS_ROLE_SESSION_NAME: z.string().default("reelqueue"),
      AWS_REGION: z
        .string()
        .regex(/^[a-z\d-]+$/, "must be a region")
        .default("us-east-1"),
      AWS_ENDPOINT_URL_STS: address.optional(),
    })
    .parse(variables);
  const domain = env.AWS_REGION.startsWith("cn-") ? "amazonaws.com.cn" : "amazonaws.com";
  const ask = asker(proxies);
  return async () => {
    const form = new URLSearchParams({
      Action: "AssumeRoleWithWebIdentity",
      Version: "2011-06-15",
      RoleArn: env.AWS_ROLE_ARN,
      RoleSessionName: env.AWS_ROLE_SESSION_NAME,
      WebIdentityToken: await tokenIn(env.AWS_WEB_IDENTITY_TOKEN_FILE),
    });
    const xml = await ask(env.AWS_ENDPOINT_URL_STS ?? `https://sts.${env.AWS_REGION}.${domain}/`, {
      method: "POST",
      headers: { "content-type": "application/x-www-form-urlencoded" },
      body: form.toString(),
    });
    const fields = ["AccessKeyId", "SecretAccessKey", "Expiration"].map((name) => [name, element(xml, name)]);
    return { ...Object.fromEntries(fields), Token: element(xml, "SessionToken") };
  };
};

const container: Source = (variables) => {
  const env = z
    .object({
      AWS_CONTAINER_CREDENTIALS_RELATIVE_URI: z.string().startsWith("/", "must start with /").optional(),
      AWS_CONTAINER_CREDENTIALS_FULL_URI: address
        .refine((url) => SAFE_FOR_TOKEN.test(url), "must be https, or an address of this machine, ECS or EKS")
        .optional(),
      AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE: z.string().optional(),
      AWS_CONTAINER_AUTHORIZATION_TOKEN: z.string().optional(),
    })
    .parse(variables);
  const { AWS_CONTAINER_CREDENTIALS_RELATIVE_URI: path, AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE: file } = env;
  const url = path ? CONTAINER_METADATA + path : env.AWS_CONTAINER_CREDENTIALS_FULL_URI;
  if (!url)
    throw new Refusal("S3_ROLE is container, so AWS_CONTAINER_CREDENTIALS_RELATIVE_URI or _FULL_URI must be set.");
  const ask = asker({});
  return async () => {
    const authorization = file ? await tokenIn(file) : env.AWS_CONTAINER_AUTHORIZATION_TOKEN;
    return jsonIn(await ask(url, { headers: authorization ? { authorization } : {} }));
  };
};

const instance: Source = (variables) => {
  const env = z.object({ AWS_EC2_METADATA_SERVICE_ENDPOINT: address.default(INSTANCE_METADATA) }).parse(variables);
  const base = new URL("/latest", env.AWS_EC2_METADATA_SERVICE_ENDPOINT).href;
  const roles = `${base}/meta-data/iam/security-credentials/`;
  const ask = asker({});
  return async () => {
    const session = { method: "PUT", headers: { "x-aws-ec2-metadata-token-ttl-seconds": "60" } };
    const headers = { "x-aws-ec2-metadata-token": await ask(`${base}/api/token`, session) };
    return jsonIn(await ask(roles + (await ask(roles, { headers })), { headers }));
  };
};

const SOURCES = { "web-identity": webIdentity, container, instance };

/** The way to fetch a role's keys. Only the kind that is named is ever asked. */
export function roleKeys({ kind, variables }: S3Role, proxies: Proxies): () => Promise<TemporaryKeys> {
  let fetchReply: () => Promise<unknown>;
  try {
    fetchReply = SOURCES[kind](variables, proxies);
  } catch (error) {
    if (!(error instanceof z.ZodError)) throw error;
    const problems = error.issues.map(({ path, message }) => `${String(path[0])} ${message}`);
    throw new Refusal(`S3_ROLE is ${kind}, so ${problems.join(", and ")}.`);
  }
  return async () => {
    const failed = `the ${kind} role gave no keys`;
    const reply = await fetchReply().catch((error) => Promise.reject(new Error(`${failed} (${messageOf(error)})`)));
    const keys = issuedKeys.safeParse(reply).data;
    if (!keys) throw new Error(`${failed} (its reply is not in AWS's form)`);
    const { AccessKeyId: accessKey, SecretAccessKey: secretKey, Token: sessionToken } = keys;
    return { accessKey, secretKey, sessionToken, expiresAt: Date.parse(keys.Expiration) };
  };
}

/** Its errors quote no reply, since one may hold a token. */
function asker(proxies: Proxies): Ask {
  const http = createHttpClient({ allowHosts: [], proxies });
  return async (url, options) => {
    const trustedOrigin = new URL(url).origin;
    const limits = { maxBytes: 65_536, timeoutMs: 5000, followRedirects: false };
    const { status, body } = await http.fetch(url, { ...options, ...limits, trustedOrigin });
    const text = body.toString().trim();
    if (status === 200) return text;
    throw new Error(`${trustedOrigin} answered ${status} ${text.match(/<Code>(\w+)</)?.[1] ?? ""}`.trim());
  };
}

/** Read for each renewal, because the platform replaces the file. */
async function tokenIn(file: string): Promise<string> {
  return (await readFile(file, "utf8")).trim();
}

/** Keys and times hold no character that XML escapes. */
function element(xml: string, name: string): string | undefined {
  return xml.match(new RegExp(`<${name}>([^<]*)<`))?.[1]?.trim();
}

/** Node's own error would quote the text. */
function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
