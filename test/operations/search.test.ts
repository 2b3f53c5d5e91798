import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import yauzl from "yauzl";
import { folded } from "../../src/ledger/indexes/search.ts";
import { localPlanOf, planOf } from "../support/inputs.ts";
import { serveSite } from "../support/server.ts";
import { test } from "../support/site-test.ts";

const PRODUCTS = {
  "LAMP-03": "Walnut desk lamp",
  "LAMP-030": "Lamp, large",
  "pf-1": "Große Bratpfanne 28 cm",
  "ЧАЙ-7": "Чайник «Уют»",
  "4006381333931": "İnce belli çay bardağı",
  k9: "保温ステンレス水筒",
};
const ROWS = Object.entries(PRODUCTS).map(([sku, name]) => ({ sku, name }));

test("a search finds every part of a name or id, in any case, and nothing else", async ({ open }) => {
  const site = await open();
  await site.work();
  await site.make(ROWS);
  const found = async (search, filter = {}) =>
    (await site.jobs({ search, kind: "video", ...filter })).map(({ product_id }) => product_id).sort();

  expect(await found("lamp-03")).toEqual(["LAMP-03", "LAMP-030"]);
  expect(await found("NUT DESK  l")).toEqual(["LAMP-03"]);
  expect(await found("grosse brat")).toEqual(["pf-1"]);
  expect(await found("чайНИК")).toEqual(["ЧАЙ-7"]);
  expect(await found("ince belli cay")).toEqual(["4006381333931"]);
  expect(await found("水筒")).toEqual(["k9"]);
  expect(await found("desk walnut")).toEqual([]);
  expect(await found("lamp", { state: "dead" })).toEqual([]);
  const part = fc
    .tuple(fc.constantFrom(...Object.entries(PRODUCTS).flat()), fc.nat(20), fc.integer({ min: 1, max: 30 }))
    .map(([text, start, length]) => text.slice(start % text.length).slice(0, length))
    .filter((text) => text.trim() !== "");
  const having = (text) =>
    ROWS.filter(({ sku, name }) => [sku, name].some((one) => folded(one).includes(folded(text))));
  await fc.assert(
    fc.asyncProperty(
      part,
      async (text) =>
        void expect(await found(text)).toEqual(
          having(text)
            .map(({ sku }) => sku)
            .sort(),
        ),
    ),
    { seed: 1, numRuns: 150 },
  );

  const [{ id }] = await site.jobs({ kind: "clip" });
  for (const short of [id.slice(0, 8), id.slice(2, 10).toUpperCase()])
    expect((await site.jobs({ search: short })).map((job) => job.id)).toEqual([id]);

  await site.make([{ sku: "LAMP-03", name: "Oak light" }], planOf({ footage: { prompt: "Turn" } }), { partial: true });
  await site.redis.client.flushall();
  await site.settled({ id: "spring" });
  expect([await found("walnut"), await found("oak", { import: "spring" })]).toEqual([[], ["LAMP-03"]]);
  const { stdout } = await site.cli("jobs", "--search", "PFANNE", "--kind", "video", "--json");
  expect(JSON.parse(stdout)).toMatchObject([{ product_id: "pf-1", product_name: PRODUCTS["pf-1"] }]);
});

test("a zip has the files that run writes, named after their products in any script", async ({ open }) => {
  const site = await open();
  const args = await site.write(
    [
      { sku: "ЧАЙ/7", name: "Чайник «Уют»" },
      { sku: "..", name: "水".repeat(60) },
    ],
    localPlanOf({ template: { captions: {} } }),
  );
  expect((await site.cli("run", ...args, "--out", "out")).status).toBe(0);
  const videos = (await readdir(join(site.dir, "out/videos"))).sort();
  expect(videos).toEqual([
    expect.stringMatching(/^x_水{20}_demo_/),
    expect.stringMatching(/^ЧАЙ-7_Чайник-Уют_demo_default_en-US_1x1_\w{12}\.mp4$/),
  ]);

  const server = await serveSite(site, { workers: false });
  const remote = { REELQUEUE_SERVER: server.url, REELQUEUE_TOKEN: server.tokens.marketing };
  for (const env of [{}, remote]) {
    const exported = await site.spawn(["export", "spring", "--format", "zip", "--out", "all.zip"], { env }).exited;
    expect(exported.status, exported.stderr).toBe(0);
    const zip = await yauzl.fromBufferPromise(await readFile(join(site.dir, "all.zip")));
    const files = {};
    for await (const entry of zip.eachEntry())
      files[entry.fileName] = Buffer.concat(await (await zip.openReadStreamPromise(entry)).toArray());
    expect(Object.keys(files).sort()).toEqual(["results.csv", ...videos.map((name) => `videos/${name}`)]);
    for (const name of videos) {
      expect(files[`videos/${name}`].equals(await readFile(join(site.dir, "out/videos", name)))).toBe(true);
      expect(files["results.csv"].toString()).toContain(`videos/${name}`);
    }
  }
  const [{ id }] = await site.jobs({ product: "ЧАЙ/7" });
  expect((await server.fetch(`/jobs/${id}/output`)).headers.get("content-disposition")).toContain(
    encodeURIComponent(videos[1]),
  );
  expect((await site.cli("export", "autumn", "--format", "zip", "--out", "none.zip")).stderr).toContain(
    "no import or catalog",
  );
  expect((await readdir(site.dir)).filter((name) => name.startsWith("none"))).toEqual([]);
});
