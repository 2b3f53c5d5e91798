import { spawnSync } from "node:child_process";
import { appendFileSync, cpSync, mkdirSync, readFileSync, realpathSync, rmSync, statSync, symlinkSync } from "node:fs";
import { connect } from "node:http2";
import { dirname, join } from "node:path";
import { Client } from "minio";
import { expect } from "vitest";
import { parse } from "yaml";
import { readConfig } from "../../cli/config.ts";
import { projectRoot } from "../../scripts/tool-paths.js";
import { buildFolder } from "../support/build.ts";
import { startCommand } from "../support/command.ts";
import { planOf } from "../support/inputs.ts";
import { freePort, startServer } from "../support/server-process.ts";
import type { Site } from "../support/site.ts";
import { test } from "../support/site-test.ts";
import { findTool, requireTool } from "../support/tools.ts";
import { until } from "../support/until.ts";
import { seriesIn } from "./scrape.ts";

const compose = findTool("docker-compose");
const weed = findTool("weed");
const redisFolder = dirname(realpathSync(requireTool("redis-server")));
const OWN_SERVICES = ["api", "worker", "render"];

/** A copy of the files that Compose reads, so that a developer's own .env is neither read nor replaced. */
function checkOut({ dir }: Site) {
  for (const path of ["docker-compose.yml", ".env.example", "ops"])
    cpSync(join(projectRoot, path), join(dir, path), { recursive: true });
  const run = (program: string, ...args: string[]) =>
    spawnSync(program, args, { cwd: dir, env: { PATH: process.env.PATH, HOME: dir }, encoding: "utf8" });
  return {
    envFile: join(dir, ".env"),
    writeEnv: () => run("sh", "ops/write-env.sh"),
    config: () => run(compose, "--profile", "monitoring", "config", "--format", "json"),
  };
}

test.skipIf(!compose)("nothing starts without secrets, and one command makes them, once", async ({ open }) => {
  const site = await open();
  const { envFile, writeEnv, config } = checkOut(site);
  cpSync(join(site.dir, ".env.example"), envFile);
  expect(config()).toMatchObject({ stdout: "", stderr: expect.stringContaining("run sh ops/write-env.sh") });

  rmSync(envFile);
  expect(writeEnv().status).toBe(0);
  const written = readFileSync(envFile, "utf8");
  expect(new Set(written.match(/(?<==)[\da-f]{48}$/gm)).size).toBe(5);
  expect(statSync(envFile).mode & 0o777).toBe(0o600);
  expect(writeEnv().status).toBe(2);
  expect(readFileSync(envFile, "utf8")).toBe(written);
  expect(config()).toMatchObject({ status: 0, stderr: "" });
});

test.skipIf(!compose)("services are pinned, checked, on loopback, and have time to stop", async ({ open }) => {
  const { envFile, writeEnv, config } = checkOut(await open());
  writeEnv();
  appendFileSync(envFile, "WORKERS=3\nRENDERERS=2\n");
  const { services, secrets } = JSON.parse(config().stdout);

  for (const [name, service] of Object.entries<typeof services>(services)) {
    expect(service.healthcheck.test, name).toBeDefined();
    for (const port of service.ports ?? []) expect(port.host_ip, name).toBe("127.0.0.1");
    if (OWN_SERVICES.includes(name)) {
      const [, minutes = 0, seconds] = service.stop_grace_period.match(/^(?:(\d+)m)?(\d+)s$/);
      expect((minutes * 60 + +seconds) * 1000).toBeGreaterThan(
        readConfig(service.environment).submitTimeoutMs + 10_000,
      );
    } else {
      expect(service.image).toMatch(/:v?\d+\.\d+/);
      expect(service.volumes).toContainEqual(expect.objectContaining({ type: "volume" }));
    }
  }
  expect([services.worker.deploy.replicas, services.render.deploy.replicas]).toEqual([3, 2]);

  const [scrape] = parse(readFileSync(join(projectRoot, "ops/prometheus.yml"), "utf8")).scrape_configs;
  const [{ source: secret }] = services.prometheus.secrets;
  expect(scrape.static_configs).toEqual([{ targets: [`api:${services.api.ports[0].target}`] }]);
  expect(scrape.authorization.credentials_file).toBe(`/run/secrets/${secret}`);
  expect(secrets[secret].environment).toBe("REELQUEUE_READ_TOKEN");
});

/** Starts the services as plain processes. Only addresses, ports and folders are changed. */
async function startServices(site: Site, configText: string) {
  const ports = { 6379: await freePort(), 8333: await freePort(), 3000: await freePort() };
  const onLoopback = configText
    .replace(/\b(redis|s3)(?=:(6379|8333))|0\.0\.0\.0/g, "127.0.0.1")
    .replace(/(?<=[:=" ])(6379|8333|3000)\b/g, (port) => ports[port])
    .replaceAll("$$", "$");
  const { services } = JSON.parse(onLoopback);
  const folderOf = (name: string) => {
    mkdirSync(join(site.dir, name), { recursive: true });
    return join(site.dir, name);
  };
  symlinkSync(join(buildFolder(), "cli/main.js"), join(folderOf("bin"), "reelqueue"));
  const PATH = [folderOf("bin"), dirname(process.execPath), redisFolder, process.env.PATH].join(":");

  async function isHealthy(name: string) {
    const [form, ...check] = services[name].healthcheck.test;
    const [program, ...args] = form === "CMD" ? check : ["sh", "-c", ...check];
    // The image has wget, and this machine may not.
    if (program === "wget") return (await fetch(args.at(-1))).ok;
    return spawnSync(program, args, { cwd: folderOf(name), env: { PATH, ...services[name].environment } }).status === 0;
  }
  async function startImage(name: string, command: string[]) {
    const inFolder = command.map((word) => word.replace(/(?<=^|[= ])\/data\b/, folderOf(name)));
    const env = { HOME: folderOf(name), ...services[name].environment };
    site.onClose((await startServer(inFolder, () => isHealthy(name), env)).kill);
  }

  // What the container keeps to itself needs a free port here.
  const inner = [`-s3.localSocket=${site.dir}/s3.sock`, `-filer.localSocket=${site.dir}/filer.sock`];
  const s3GrpcPort = await freePort();
  for (const part of ["master", "volume", "filer", "s3"]) {
    const grpcPort = part === "s3" ? s3GrpcPort : await freePort();
    inner.push(`-${part}.port.grpc=${grpcPort}`);
    if (part !== "s3") inner.push(`-${part}.port=${await freePort()}`);
    site.onClose(() => rmSync(`/tmp/seaweedfs-${part}-grpc-${grpcPort}.sock`, { force: true }));
  }
  await startImage("redis", [requireTool(services.redis.command[0]), ...services.redis.command.slice(1)]);
  const entrypoint = services.s3.entrypoint.map((word) => word.replace("/entrypoint.sh", `${weed} -logtostderr`));
  await startImage("s3", [...entrypoint, ...services.s3.command, ...inner]);
  expect([await isHealthy("api"), await isHealthy("worker")]).toEqual([false, false]);

  const running = OWN_SERVICES.map((name) => {
    const command = startCommand(services[name].command, { cwd: folderOf(name), env: services[name].environment });
    site.onClose(() => command.kill());
    return command;
  });
  await Promise.all(running.map((command) => command.said(/workers_started|Listening on/)));
  for (const name of OWN_SERVICES) await until(() => isHealthy(name));
  return { running, env: services.api.environment, url: `http://127.0.0.1:${ports[3000]}`, s3GrpcPort };
}

/** Asks SeaweedFS's gRPC port to add an admin with these keys. Resolves with its gRPC status, if it gives one. */
function addAdmin(port: number, { accessKey, secretKey }) {
  const field = (number: number, ...parts: (string | Buffer)[]) => {
    const value = Buffer.concat(parts.map((part) => Buffer.from(part)));
    return Buffer.from([(number << 3) | 2, value.length, ...value]);
  };
  const identity = field(
    1,
    field(1, "stranger"),
    field(2, field(1, accessKey), field(2, secretKey)),
    field(3, "Admin"),
  );
  const session = connect(`http://127.0.0.1:${port}`).on("error", () => {});
  return new Promise((resolve) => {
    const path = "/messaging_pb.SeaweedS3IamCache/PutIdentity";
    session
      .request({ ":method": "POST", ":path": path, "content-type": "application/grpc", te: "trailers" })
      .on("trailers", (trailers) => resolve(trailers["grpc-status"]))
      .on("error", () => {})
      .on("close", () => resolve(undefined))
      .resume()
      .end(Buffer.from([0, 0, 0, 0, identity.length, ...identity]));
  }).finally(() => session.destroy());
}

test.skipIf(!compose || !weed)("its commands and variables take a catalog to videos", async ({ open, skip }) => {
  const site = await open();
  const { envFile, writeEnv, config } = checkOut(site);
  writeEnv();
  for (const [name, value] of Object.entries({ ...site.sim.env, REELQUEUE_POLL_MS: 25 }))
    appendFileSync(envFile, `${name}=${value}\n`);
  const { running, env, url, s3GrpcPort } = await startServices(site, config().stdout);
  const remote = (token: string, ...args: string[]) =>
    startCommand([...args, "--json", "--server", url], { cwd: site.dir, env: { REELQUEUE_TOKEN: token } }).exited;

  const files = await site.write(1, planOf({ template: { captions: { title: "{{ product.name }}" } } }));
  const made = await remote(env.REELQUEUE_MARKETING_TOKEN, "import", ...files, "--wait");
  expect(made.json, made.stderr).toMatchObject({ settled: true, counts: { complete: 1 }, cost: { spent: 0.6 } });
  expect(site.sim.charges).toBe(1);
  const { checks } = (await remote(env.REELQUEUE_OPERATOR_TOKEN, "doctor")).json;
  expect(checks.filter(({ status }) => status !== "ok")).toEqual([]);
  expect(checks).toContainEqual(expect.objectContaining({ detail: expect.stringContaining("s3://reelqueue/") }));
  expect((await remote(env.REELQUEUE_OPERATOR_TOKEN, "audit")).json.ok).toBe(true);

  const scrape = await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${env.REELQUEUE_READ_TOKEN}` } });
  expect(seriesIn(await scrape.text())).toMatchObject({
    reelqueue_dead_letter_depth: 0,
    'reelqueue_workers{queue="submit"}': 1,
    'reelqueue_workers{queue="render"}': 2,
  });

  expect((await fetch(`${env.S3_ENDPOINT}/${env.S3_BUCKET}/ledger/store.json`)).status).toBe(403);
  // What follows is proof only for the version that ran.
  const pinned = JSON.parse(config().stdout).services.s3.image.split(":")[1];
  expect(spawnSync(weed, ["version"], { encoding: "utf8" }).stdout).toContain(` ${pinned} `);
  const keys = { accessKey: "made-up", secretKey: "made-up-secret" };
  expect(await addAdmin(s3GrpcPort, keys)).toBeUndefined();
  const s3 = new Client({
    endPoint: "127.0.0.1",
    port: Number(new URL(env.S3_ENDPOINT).port),
    useSSL: false,
    ...keys,
  });
  await expect(s3.listBuckets()).rejects.toMatchObject({ code: "InvalidAccessKeyId" });
  const stranger = spawnSync(join(redisFolder, "redis-cli"), ["-p", new URL(env.REDIS_URL).port, "ping"], {
    encoding: "utf8",
  });
  expect(stranger.stdout).toContain("NOAUTH");
  for (const command of running) expect(await command.kill("SIGTERM")).toMatchObject({ status: 0 });

  skip(spawnSync("chattr", ["+S", site.dir]).status !== 0, "this file system has no attribute for synchronous writes");
  const { stdout } = spawnSync("lsattr", ["-R", "s3"], { cwd: site.dir, encoding: "utf8" });
  const stored = [...stdout.matchAll(/^(\S+) \S+\.(dat|idx|log)$/gm)];
  expect(new Set(stored.map(([, , ending]) => ending))).toEqual(new Set(["dat", "idx", "log"]));
  for (const [line, attributes] of stored) expect(attributes, line).toContain("S");
});
