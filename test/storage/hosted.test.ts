import { createHmac, hash } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { buffer, text } from "node:stream/consumers";
import { AssumeRoleProvider } from "minio/dist/esm/AssumeRoleProvider.mjs";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { readConfig } from "../../cli/config.ts";
import { storageOf } from "../../cli/tools.ts";
import { Refusal } from "../../src/base/errors.ts";
import { honoursExclusiveCreate } from "../../src/storage/exclusive-check.ts";
import { isGoogle } from "../../src/storage/google-create.ts";
import { StorageUnavailable } from "../../src/storage/storage.ts";
import { startTunnels } from "../net/proxy-server.ts";
import { serve } from "../net/server.ts";
import { scratchFile } from "../providers/harness.ts";
import { startMinio } from "../support/minio.ts";
import type { TestS3 } from "../support/s3-server.ts";
import { findTool } from "../support/tools.ts";
import { bytes } from "./contract.ts";

const storageWith = (env) => storageOf(readConfig({ REELQUEUE_DATA_DIR: tmpdir(), ...env }));
const refuse = (response, status: number, code: string, more = "") =>
  response.writeHead(status).end(`<Error><Code>${code}</Code>${more}</Error>`);

/** A bucket in memory. `judge` sees each write first, and may return a refusal's status and code. */
async function simulatedBucket(judge, env = {}) {
  const objects = new Map<string, Buffer>();
  const { url } = await serve(async (request, response) => {
    const body = await buffer(request);
    const object = objects.get(request.url);
    if (request.url.includes("?")) return response.end("<ListBucketResult><Name>videos</Name></ListBucketResult>");
    if (request.method === "DELETE") return response.writeHead(204).end();
    if (request.method !== "PUT") return object ? response.end(object) : refuse(response, 404, "NoSuchKey");
    const refusal = judge(request, body, object !== undefined);
    if (refusal) return refuse(response, ...refusal);
    objects.set(request.url, body);
    response.end();
  });
  return storageWith({ S3_ENDPOINT: url, S3_BUCKET: "videos", S3_ACCESS_KEY: "a", S3_SECRET_KEY: "secret", ...env });
}

test("a store that takes one write a second to a key is waited for, and its 429 is not taken for a lost race", async () => {
  const throttling = (honoursCondition: boolean) => {
    const writtenAt = new Map<string, number>();
    return simulatedBucket(({ url, headers }, _body, exists) => {
      if (performance.now() - writtenAt.get(url) < 1000) return [429, "TooManyRequests"];
      if (honoursCondition && exists && headers["if-none-match"] === "*") return [412, "PreconditionFailed"];
      writtenAt.set(url, performance.now());
    });
  };
  const [sound, careless] = await Promise.all([throttling(true), throttling(false)]);
  await Promise.all([sound.put("note", bytes("first")), sound.create("intent", bytes("first"))]);
  expect(
    await Promise.all([
      sound.put("note", bytes("second")).then(async () => String(await sound.read("note"))),
      sound.create("intent", bytes("first")),
      honoursExclusiveCreate(careless),
    ]),
  ).toEqual(["second", false, false]);
});

describe("Google Cloud Storage", () => {
  function hasGoogleSignature({ method, url, headers }, body: Buffer) {
    const form = /^GOOG4-HMAC-SHA256 Credential=GOOG1KEY\/(\S+), SignedHeaders=(\S+), Signature=(\w+)$/;
    const [, scope = "", signed = "", signature] = headers.authorization.match(form) ?? [];
    const names = signed.split(";");
    const date = headers["x-goog-date"];
    const request = `${method}\n${url}\n\n${names.map((name) => `${name}:${headers[name]}`).join("\n")}\n\n${signed}\n${hash("sha256", body)}`;
    const mac = (key, data) => createHmac("sha256", key).update(data).digest();
    const key = mac(mac(mac(mac("GOOG4secret", date.slice(0, 8)), "auto"), "storage"), "goog4_request");
    return (
      /^\d{8}T\d{6}Z$/.test(date) &&
      signed === names.toSorted().join(";") &&
      Object.keys(headers).every((name) => names.includes(name) || !/^(host|x-goog-)/.test(name)) &&
      signature === mac(key, `GOOG4-HMAC-SHA256\n${date}\n${scope}\n${hash("sha256", request)}`).toString("hex")
    );
  }
  function asGoogle(request, body, exists) {
    const has = (family) => Object.keys(request.headers).some((name) => name.startsWith(family));
    if (!has("x-goog-")) return undefined;
    if (has("x-amz-")) return [400, "ExcessHeaderValues"];
    if (!hasGoogleSignature(request, body)) return [403, "SignatureDoesNotMatch"];
    if (exists && request.headers["x-goog-if-generation-match"] === "0") return [412, "PreconditionFailed"];
  }

  test("gets its own condition, under its own signature", async () => {
    expect(await honoursExclusiveCreate(await simulatedBucket(asGoogle, { S3_ACCESS_KEY: "GOOG1KEY" }))).toBe(true);
    expect(isGoogle(new URL("https://storage.googleapis.com"), { accessKey: "a", secretKey: "b" })).toBe(true);
  });

  test("is refused if it is not recognised, as is a store that ignores that condition", async () => {
    expect(await honoursExclusiveCreate(await simulatedBucket(asGoogle))).toBe(false);
    expect(await honoursExclusiveCreate(await simulatedBucket(() => {}, { S3_ACCESS_KEY: "GOOG1KEY" }))).toBe(false);
  });
});

test("a redirect that names the region in a header only is followed with that region", async () => {
  const { url } = await serve(({ headers, url }, response) => {
    if (!headers.authorization.includes("/ap-south-1/"))
      return refuse(response.setHeader("x-amz-bucket-region", "ap-south-1"), 301, "PermanentRedirect");
    response.end(url.includes("?") ? "<ListBucketResult><Name>videos</Name></ListBucketResult>" : "found");
  });
  const storage = await storageWith({ S3_ENDPOINT: url, S3_BUCKET: "videos", S3_ACCESS_KEY: "a", S3_SECRET_KEY: "b" });
  expect(String(await storage.read("a"))).toBe("found");
});

test.for([
  [{ S3_ROLE: "" }, /S3_ACCESS_KEY and S3_SECRET_KEY must be set/],
  [{ S3_ROLE: "yes" }, /must be web-identity, container or instance/],
  [{ S3_ROLE: "web-identity" }, /AWS_WEB_IDENTITY_TOKEN_FILE must be set, and AWS_ROLE_ARN must be set/],
  [{ S3_ROLE: "container" }, /AWS_CONTAINER_CREDENTIALS_RELATIVE_URI or/],
  [{ S3_ROLE: "container", AWS_CONTAINER_CREDENTIALS_FULL_URI: "http://127.0.0.1.test/" }, /must be https/],
])("%o is refused, with no other source of keys tried", async ([env, message]) => {
  const opening = async () => storageWith({ S3_ENDPOINT: "http://127.0.0.1:1", S3_BUCKET: "videos", ...env });
  await expect(opening()).rejects.toThrow(Refusal);
  await expect(opening()).rejects.toThrow(message);
});

describe.skipIf(!findTool("minio"))("a MinIO in eu-west-3", () => {
  const region = "eu-west-3";
  let server: TestS3;
  beforeAll(async () => {
    server = await startMinio({ MINIO_SITE_REGION: region });
  });
  afterAll(() => server.stop());

  async function temporaryKeys() {
    const { S3_ENDPOINT: stsEndpoint, S3_ACCESS_KEY: accessKey, S3_SECRET_KEY: secretKey } = server.env;
    return new AssumeRoleProvider({ stsEndpoint, accessKey, secretKey, region }).getCredentials();
  }

  test("has its region found, for a new bucket and an old one", async () => {
    expect(await (await storageWith(server.env)).create("a", bytes("1"))).toBe(true);
    expect(String(await (await storageWith(server.env)).read("a"))).toBe("1");
    const misplaced = await storageWith({ ...server.env, S3_REGION: "us-west-2" });
    await expect(misplaced.read("a")).rejects.toThrow("it is in eu-west-3, and S3_REGION says us-west-2");
  });

  test("is reached through a proxy, on a tunnel that is used again", async () => {
    const proxy = await startTunnels(new URL(server.env.S3_ENDPOINT).port);
    const storage = await storageWith({ ...server.env, S3_ENDPOINT: "http://s3.test:9000", HTTP_PROXY: proxy.url });
    await storage.putFile("file", import.meta.filename);
    const tunnels = proxy.asked.length;
    expect(String(await storage.read("file"))).toContain("on a tunnel that is used again");
    expect(proxy.asked).toEqual(Array(tunnels).fill("s3.test:9000"));
  });

  test("takes a session token", async () => {
    const { accessKey, secretKey, sessionToken } = await temporaryKeys();
    const env = { ...server.env, S3_ACCESS_KEY: accessKey, S3_SECRET_KEY: secretKey };
    await expect((await storageWith(env)).read("a")).rejects.toThrow(StorageUnavailable);
    expect(await (await storageWith({ ...env, S3_SESSION_TOKEN: sessionToken })).create("t", bytes("1"))).toBe(true);
  });

  /** AWS's three sources of a role's keys. It hands out MinIO's temporary keys, said to last six minutes. */
  async function roleService(kind: string) {
    const tokenFile = await scratchFile();
    const role = { issued: 0, token: "", isDown: false };
    const rotateToken = (token: string) => writeFile(tokenFile, `${Object.assign(role, { token }).token}\n`);
    await rotateToken("first-token");
    const { url } = await serve(async (request, response) => {
      const { method, headers, url: path } = request;
      const form = new URLSearchParams(await text(request));
      if (role.isDown) return refuse(response, 400, "ExpiredToken", `<Message>${role.token}</Message>`);
      if (method === "PUT" && path === "/latest/api/token" && headers["x-aws-ec2-metadata-token-ttl-seconds"])
        return response.end(role.token);
      const roles = "/latest/meta-data/iam/security-credentials/";
      const isAssumed = form.get("Action") === "AssumeRoleWithWebIdentity" && form.get("RoleArn") === "arn:videos";
      const shown = {
        "/sts": isAssumed && form.get("RoleSessionName") && form.get("WebIdentityToken"),
        "/container": headers.authorization,
        [roles]: headers["x-aws-ec2-metadata-token"],
        [`${roles}videos`]: headers["x-aws-ec2-metadata-token"],
      }[path];
      if (shown !== role.token) return response.writeHead(401).end();
      if (path === roles) return response.end("videos\n");
      role.issued++;
      const { accessKey, secretKey, sessionToken } = await temporaryKeys();
      const Expiration = new Date(Date.now() + 6 * 60_000).toISOString();
      const keys = { AccessKeyId: accessKey, SecretAccessKey: secretKey, Expiration };
      if (path !== "/sts") return response.end(JSON.stringify({ ...keys, Token: sessionToken }));
      const elements = Object.entries({ ...keys, SessionToken: sessionToken }).map(([n, v]) => `<${n}>${v}</${n}>`);
      response.end(
        `<AssumeRoleWithWebIdentityResult><Credentials>${elements.join("")}</Credentials></AssumeRoleWithWebIdentityResult>`,
      );
    });
    const env = {
      ...server.env,
      S3_SECRET_KEY: "not the secret",
      S3_ROLE: kind,
      AWS_ENDPOINT_URL_STS: `${url}/sts`,
      AWS_ROLE_ARN: "arn:videos",
      AWS_WEB_IDENTITY_TOKEN_FILE: tokenFile,
      AWS_CONTAINER_CREDENTIALS_FULL_URI: `${url}/container`,
      AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE: tokenFile,
      AWS_EC2_METADATA_SERVICE_ENDPOINT: url,
    };
    return { role, rotateToken, env };
  }

  test.for(["web-identity", "container", "instance"])(
    "takes the %s role's keys, and renews them early",
    async (kind) => {
      const { role, rotateToken, env } = await roleService(kind);
      const storage = await storageWith(env);
      const start = Date.now();
      const useAfter = (minutes: number) => {
        vi.setSystemTime(start + minutes * 60_000);
        return Promise.all([storage.put(kind, bytes("1")), storage.size(kind)]);
      };
      onTestFinished(() => vi.useRealTimers());
      await useAfter(0);
      await useAfter(0.9);
      expect(role.issued).toBe(1);
      await rotateToken("second-token");
      await useAfter(2);
      expect(role.issued).toBe(2);

      role.isDown = true;
      await useAfter(7);
      const failure = await useAfter(9).catch((error) => error);
      expect(failure).toBeInstanceOf(StorageUnavailable);
      expect(failure.message).toMatch(
        `the ${kind} role gave no keys (${new URL(env.AWS_ENDPOINT_URL_STS).origin} answered 400`,
      );
      expect(failure.message).not.toContain("second-token");
      role.isDown = false;
      await useAfter(9);
      expect(role.issued).toBe(3);
    },
  );

  test("is used with its own keys, and no role is asked, without S3_ROLE", async () => {
    const { role, env } = await roleService("");
    await (await storageWith({ ...env, ...server.env })).put("plain", bytes("1"));
    expect(role.issued).toBe(0);
  });
});
