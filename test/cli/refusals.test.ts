import { describe, expect } from "vitest";
import { planOf } from "../support/inputs.ts";
import { freePort } from "../support/server-process.ts";
import { test } from "../support/site-test.ts";

const FILES = ["catalog.csv", "--plan", "plan.yaml"];
const nobody = `127.0.0.1:${await freePort()}`;
const s3 = { S3_ENDPOINT: `http://${nobody}`, S3_BUCKET: "videos", S3_ACCESS_KEY: "a", S3_SECRET_KEY: "b" };

describe.concurrent("one clear message, the right status, no stack trace and no charge, for", () => {
  test.for([
    [
      "a missing file",
      2,
      /The catalog none.csv cannot be read: there is no such file/,
      { args: ["run", "none.csv", "--plan", "plan.yaml"] },
    ],
    [
      "a bad plan",
      2,
      /templates\[0\].duration: must be a number/,
      { plan: planOf({ template: { duration: "long" } }) },
    ],
    [
      "a shape that the model cannot make",
      2,
      /templates\[0\].footage: .*4:5/,
      { args: ["check", ...FILES], plan: planOf({ aspect_ratios: ["4:5"] }) },
    ],
    ["a missing logo", 2, /brand.logo .* plan's folder\.$/m, { plan: planOf({ brand: { logo: "logo.png" } }) }],
    [
      "an --out that is a file",
      2,
      /folder photo.jpg .* a file is in the way/,
      { args: ["run", ...FILES, "--out", "photo.jpg"] },
    ],
    ["a sample of none", 2, /sample: must be a whole number above 0/, { args: ["import", ...FILES, "--sample", "0"] }],
    ["a missing ffmpeg", 2, /ffmpeg/, { env: { PATH: "/nowhere" } }],
    ["a missing provider key", 2, /ATLASCLOUD_API_KEY must be set/, { env: { ATLASCLOUD_API_KEY: "" } }],
    [
      "a wrong key where a quote is needed",
      2,
      /no quote without a working key/,
      { env: { ATLASCLOUD_API_KEY: "wrong" }, plan: planOf({ footage: { price: undefined } }) },
    ],
    ["a bad variable", 2, /REELQUEUE_LEASE_MS: must be a whole number/, { env: { REELQUEUE_LEASE_MS: "30s" } }],
    ["half an S3 set-up", 2, /S3_BUCKET is set, so S3_ENDPOINT/, { env: { S3_BUCKET: "videos" } }],
    ["an unknown option", 2, /unknown option/, { args: ["jobs", "--colour"] }],
    ["an unknown state", 2, /state: must be one of .*dead/, { args: ["jobs", "--state", "broken"] }],
    ["an unknown queue", 2, /no worker takes "paint"/, { args: ["worker", "--queues", "render,paint"] }],
    ["a decision about no job", 2, /Name the jobs/, { args: ["regenerate"] }],
    [
      "an evicting Redis",
      2,
      /noeviction/,
      { args: ["worker"], redis: { args: ["--maxmemory-policy", "allkeys-lru"] } },
    ],
    ["an unreachable Redis", 3, /Cannot reach Redis/, { env: { REDIS_URL: `redis://${nobody}` } }],
    ["unreachable storage", 3, /Bucket videos/, { args: ["import", ...FILES], env: s3 }],
  ])("%s", async ([, expected, message, { args = ["run", ...FILES], plan, env, redis }], { open }) => {
    const site = await open({ redis });
    await site.write(1, plan);
    const { status, stderr, json } = await site.spawn([...args, "--json"], { env }).exited;
    expect(stderr).toMatch(message);
    expect(stderr).not.toMatch(/\n\s+at /);
    expect(JSON.stringify(json)).toMatch(/"error"|"stop_import"/);
    expect([status, site.sim.charges, (await site.service.listImports()).items]).toEqual([expected, 0, []]);
  });
});
