import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect } from "vitest";
import { childrenOf } from "../../bench/process-use.ts";
import { readCatalogApart } from "../../src/operations/reading/reader.ts";
import { catalogOf, planOf } from "../support/inputs.ts";
import { TOKENS } from "../support/server.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";
import { json, upload } from "./support.ts";

const headers = { authorization: `Bearer ${TOKENS.operator}` };
const isReader = (pid) => readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("reader-process");

test("a large file is read apart from the server, and one that is too much costs only its own import", async ({
  open,
}) => {
  const site = await open({ env: { REELQUEUE_OPERATOR_TOKEN: TOKENS.operator } });
  const server = site.spawn(["serve", "--port", "0", "--no-workers"]);
  const [, url] = await server.said(/Listening on (\S+)/);
  const post = async (path, parts) => fetch(`${url}/api/${path}`, { ...(await upload(parts)), headers });
  const catalog = catalogOf(6000);

  const doomed = post("imports", { catalog });
  const reader = await until(() => childrenOf(server.pid).find(isReader));
  process.kill(reader, "SIGSTOP");
  // Its copy of the file has no name, so none is left if the server is killed now.
  const files = readdirSync(`/proc/${reader}/fd`).map((descriptor) => readlinkSync(`/proc/${reader}/fd/${descriptor}`));
  expect(files).toContainEqual(expect.stringMatching(/reelqueue-\w+\/file \(deleted\)$/));
  expect(await json(fetch(`${url}/healthz`))).toEqual({ status: "ok" });
  expect(await json(post("imports", { plan: planOf({ catalog: "small" }) }), 202)).toMatchObject({ products: 1 });
  // As the kernel ends a process for its memory.
  process.kill(reader, "SIGKILL");
  expect((await json(doomed, 422)).detail).toContain("takes more memory to read");

  const { products, planned } = await json(post("check?offline=true", { catalog }));
  expect(products.map(({ id }) => id)).toEqual(Array.from({ length: 6000 }, (_, index) => `P${index + 1}`));
  expect(planned.videos).toBe(6000);
});

test("a reader gets the translations too", async () => {
  const translations = gzipSync("sku,locale,name\nP1,de,Tasse\n");
  const options = { translations, locales: ["en-US", "de-DE"], now: new Date() };
  const { batches } = await readCatalogApart(Buffer.from(catalogOf(1)), options);
  expect((await batches.at(0)).products[0].locales["de-DE"].name).toBe("Tasse");
});

test("more products than a worker's heap holds are refused", async ({ open }) => {
  const site = await open();
  const args = ["import", ...(await site.write(30_000))];
  const { status, stderr } = await site.spawn(args, {
    env: { NODE_OPTIONS: "--max-old-space-size=160 --max-semi-space-size=16" },
  }).exited;
  expect([status, stderr]).toEqual([2, expect.stringMatching(/30,000 products need about \d+ MB of a worker's heap/)]);
});
