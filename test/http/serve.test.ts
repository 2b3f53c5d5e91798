import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdir, readFile, stat } from "node:fs/promises";
import { request } from "node:http";
import { join } from "node:path";
import { json as readJson } from "node:stream/consumers";
import { describe, expect } from "vitest";
import { readConfig } from "../../cli/config.ts";
import { loadTokens } from "../../cli/tokens.ts";
import { serveSite } from "../support/server.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";
import { json, upload } from "./support.ts";

async function start(site, args = [], env = {}) {
  const command = site.spawn(["serve", "--port", "0", ...args], { env });
  const [, url] = await command.said(/Listening on (http:\/\/127\.0\.0\.1:\d+)\n/);
  return { command, url };
}

describe.concurrent("serve", () => {
  test("with no set-up it makes its tokens and a Redis, works, and stops on SIGTERM", async ({ open }) => {
    const site = await open();
    const { command, url } = await start(site, [], { REDIS_URL: "", REELQUEUE_DATA_DIR: "own" });
    const files = ["operator", "marketing", "read"].map((role) => join(site.dir, "own/tokens", role));
    const tokens = await Promise.all(files.map(async (file) => (await readFile(file, "utf8")).trim()));
    const headers = { authorization: `Bearer ${tokens[1]}` };
    const catalog = 'sku,name,price,image_url\nP1,"Hat\n{""level"":""error""}",9.90,photo.jpg\n';
    const { id } = await json(fetch(`${url}/api/imports`, { ...(await upload({ catalog })), headers }), 202);
    await until(
      () => json(fetch(`${url}/api/imports/${id}`, { headers })),
      ({ counts }) => counts.complete === 1,
    );
    await fetch(`${url}/api/overview`, { headers: { authorization: "Bearer mistyped-secret" } });

    const { status, stderr } = await command.kill("SIGTERM");
    expect(status).toBe(0);
    expect(stderr).toContain(`Bull Board: ${url}/queues\n`);
    expect(stderr).toContain("wrong_token");
    expect(stderr).not.toMatch(/^\{"level":"error"/m);
    for (const secret of [...tokens, "mistyped-secret"]) expect(stderr).not.toContain(secret);
    for (const file of files) expect([stderr.includes(file), (await stat(file)).mode & 0o777]).toEqual([true, 0o600]);
  });

  test("with --no-workers and a short token it warns, and on SIGTERM finishes an upload", async ({ open }) => {
    const site = await open();
    const { command, url } = await start(site, ["--no-workers"], { REELQUEUE_OPERATOR_TOKEN: "op" });
    await command.said(/Warning: REELQUEUE_OPERATOR_TOKEN is short/);
    const authorization = "Bearer op";
    expect((await json(fetch(`${url}/api/overview`, { headers: { authorization } }))).workers).toEqual([]);

    const form = new Response((await upload()).body);
    const bytes = Buffer.from(await form.arrayBuffer());
    const headers = { authorization, "content-type": form.headers.get("content-type") };
    const sending = request(`${url}/api/imports`, { method: "POST", headers });
    sending.write(bytes.subarray(0, 100));
    await until(
      () => readdir(join(site.dir, "data/tmp")),
      (names) => names.some((name) => name.startsWith("upload-")),
    );
    command.signal("SIGTERM");
    await until(() =>
      fetch(`${url}/healthz`).then(
        () => false,
        () => true,
      ),
    );
    const [response] = await once(sending.end(bytes.subarray(100)), "response");
    expect([response.statusCode, (await readJson(response)).status]).toEqual([202, "live"]);
    expect((await command.exited).status).toBe(0);
  });

  test("a port that is taken or is no port is refused in one line", async ({ open }) => {
    const site = await open();
    const { port } = new URL((await serveSite(site, { workers: false })).url);
    const [taken, bad] = await Promise.all([port, "80a"].map((value) => site.cli("serve", "--port", value)));
    expect([taken.status, bad.status]).toEqual([2, 2]);
    expect(taken.stderr).toMatch(/^reelqueue: Cannot listen on 127.0.0.1:\d+: the port is in use.*\n$/);
    expect(bad.stderr).toMatch(/^reelqueue: --port must be.*\n$/);
  });

  test("servers that start at once agree on the tokens, and equal tokens are refused", async ({ open }) => {
    const { env } = await open();
    const [first, ...others] = await Promise.all(Array.from({ length: 8 }, () => loadTokens(readConfig(env))));
    expect(others).toEqual(Array(7).fill(first));
    expect(await readdir(join(env.REELQUEUE_DATA_DIR, "tokens"))).toEqual([
      ".gitignore",
      "marketing",
      "operator",
      "read",
    ]);
    const git = (...args) => execFileSync("git", args, { cwd: env.REELQUEUE_DATA_DIR, encoding: "utf8" });
    git("init", "--quiet");
    expect(git("status", "--porcelain")).toBe("");
    await expect(loadTokens(readConfig({ ...env, REELQUEUE_READ_TOKEN: first.operator }))).rejects.toThrow(
      "REELQUEUE_OPERATOR_TOKEN and REELQUEUE_READ_TOKEN must differ",
    );
  });
});
