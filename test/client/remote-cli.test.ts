import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { createProgram } from "../../cli/program.ts";
import { planOf } from "../support/inputs.ts";
import { serveSite } from "../support/server.ts";
import { test } from "../support/site-test.ts";

const ON_THIS_MACHINE = ["init", "run", "worker", "serve"];

/** Without the times of now and the name of who acted, which differ by design. */
const comparable = ({ status, stdout }) => ({
  status,
  stdout: stdout.replace(/"(created_at|sender)":"[^"]*"|"paused":\{[^}]*/g, "…"),
});

test("every command gives the same result through --server, with a token and no Redis", async ({ open }) => {
  const site = await open({ env: { REELQUEUE_PUBLIC_URL: "https://videos.example", REELQUEUE_LEASE_MS: "30000" } });
  const server = await serveSite(site, { workers: false });
  const stop = await site.work();
  site.sim.fail("submit", "bad_request", { when: ({ body }) => body.prompt.endsWith("P1") });
  site.sim.fail("submit", "error", { when: ({ body }) => body.prompt.endsWith("P2") });
  const files = await site.write([{}, {}, {}, { image_url: "gone.jpg" }], planOf());
  const env = { REDIS_URL: "", REELQUEUE_DATA_DIR: "unused", REELQUEUE_TOKEN: server.tokens.operator };
  const remotely = (...args) => site.spawn([...args, "--server", server.url], { env }).exited;
  const imported = await remotely("import", ...files, "--wait", "--json");
  const { id } = imported.json;
  expect([imported.status, imported.json.clips]).toEqual([1, { complete: 1, dead: 1, needs_attention: 1 }]);
  await stop();
  const [video] = await site.jobs({ kind: "video", state: "complete" });
  await writeFile(join(site.dir, "feed.csv"), "id,title\nP3,Hat\nP9,Cap\n");
  await writeFile(join(site.dir, "bad.csv"), "foo,bar\n1,2\n");

  const commands = [
    [1, "check", ...files],
    [2, "check", "bad.csv", "--plan", "plan.yaml"],
    [0, "preview", ...files, "--product", "P2"],
    [1, "import", ...files, "--dry-run", "--sample", "1"],
    [0, "status", "spring"],
    [0, "findings", id],
    [0, "jobs", "--import", id, "--kind", "clip", "--limit", "2"],
    [0, "show", video.clip.id],
    [0, "spend", "--by", "day,model", "--from", "2020-01-01"],
    [0, "export", id],
    [1, "export", id, "--format", "meta", "--match", "feed.csv"],
    [2, "approve", video.id],
    [2, "edit", video.clip.id, "--text", "Hat"],
    [0, "reject", video.id, "--dry-run"],
    [2, "reinstate", video.id],
    [0, "jobs", "--search", "hat p3"],
    [0, "regenerate", "--product", "P3", "--dry-run"],
    [0, "redrive", "--state", "dead", "--dry-run"],
    [0, "resolve", "--resubmit", "--state", "needs_attention", "--dry-run"],
    [0, "audit", "--quick"],
    [0, "doctor"],
    [0, "styles", "story"],
    [0, "catalogs"],
    [0, "prune", "--dry-run"],
    [1, "revert", id, "--dry-run"],
    [2, "follow", "http://127.0.0.1:1/feed.csv", "--catalog", "spring", "--every", "1s"],
    [2, "refresh", "spring"],
    [0, "unfollow", "spring"],
    [0, "pause", "atlas"],
    [0, "resume", "atlas"],
    [2, "accept", id, "--row", "2"],
    [2, "retry", id, "--product", "P3"],
    [0, "release", id, "--budget", "200000"],
    [0, "cancel", id],
  ];
  const others = createProgram().commands.map((command) => command.name());
  expect([...new Set([...commands.map(([, name]) => name), ...ON_THIS_MACHINE])].sort()).toEqual(others.sort());
  for (const [status, ...args] of commands) {
    const [remote, local] = await Promise.all([remotely(...args, "--json"), site.cli(...args, "--json")]);
    expect.soft(comparable(remote), args.join(" ")).toEqual(comparable(local));
    expect.soft(remote.status, `${args.join(" ")}: ${remote.stderr}`).toBe(status);
  }
}, 300_000);
