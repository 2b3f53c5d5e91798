// Writes the data sets of the present format, once: node scripts/build.js && npx tsx test/stored/write.ts
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { archiveSegment } from "../../src/ledger/history/archive.ts";
import { chainPlanOf } from "../support/chains.ts";
import { catalogOf, localPlanOf, planOf } from "../support/inputs.ts";
import { pricedPlanOf, startShop } from "../support/shop.ts";
import { openSite } from "../support/site.ts";
import { until } from "../support/until.ts";
import { FORMAT, saveDataSet } from "./data-set.ts";

const env = {
  REELQUEUE_PUBLIC_URL: "https://videos.example",
  REELQUEUE_MAX_IN_FLIGHT: "1",
  REELQUEUE_LEASE_MS: "10000",
  REELQUEUE_ALLOW_HOSTS: "127.0.0.1",
};
const about = (sku: string) => ({ when: (subject) => (subject.body ?? subject.task ?? subject).prompt.endsWith(sku) });

/** A followed catalog with a stand-in, a held removal, a doubted price, and jobs that have left Redis. */
async function writeHistory(site) {
  const shop = await startShop(site);
  const plan = (move, budget) => pricedPlanOf({ catalog: "shop", budget }, move);
  shop.rows = ["A", "B", "C", "D", "E"].map((sku) => ({ sku }));
  await site.settled(await shop.follow(plan("Orbit", 100), { every: "9999d" }));
  await shop.night({ A: { price: "21.00" } }, "shop");
  await site.service.prune({ older_than: "0s" });
  shop.rows = [
    { sku: "A", price: "21.00" },
    { sku: "B", price: "1.99" },
  ];
  await site.make(shop.file(), plan("Zoom", 3.6));
}

/** A sale and a campaign that are under way for as long as this data is read, and a file of translations. */
async function writeCampaign(site) {
  const { templates, ...plan } = JSON.parse(pricedPlanOf({ catalog: "campaign", locales: ["en-US", "de-DE"] }));
  const footage = { ...templates[0].footage, prompt: "Sale {{ locale }} {{ product.name }}" };
  const sale = { name: "sale", duration: 4, footage, from: "2020-01-01", until: "2199-01-01", replaces: ["demo"] };
  await site.write(
    [{ sale_price: "9.90", sale_end: "2198-01-01" }],
    JSON.stringify({ ...plan, templates: [...templates, sale] }),
  );
  await writeFile(join(site.dir, "de.csv"), "id,locale,name\nP1,de,Hut\n");
  await site.cli("import", "catalog.csv", "--plan", "plan.yaml", "--translations", "de.csv", "--wait");
}

/** Every kind of purchase, with an edited text, a stale voice and a rejection that was undone. */
async function writeChain(site) {
  const { id } = await site.make(1, chainPlanOf({ catalog: "chain" }));
  const decide = async (action, kind, text = undefined) =>
    site.service.decide({ action, ids: [(await site.jobs({ import: id, kind }))[0].id], text });
  await decide("edit", "text", "Wool hat");
  for (const action of ["reject", "reinstate"]) await decide(action, "clip");
  await site.settled({ id });
}

async function writeAtRest() {
  const site = await openSite({ sim: { history: false, outputSide: 36 }, env });
  const { sim, service, context } = site;
  sim.doom("moderation", about("P2"));
  sim.fail("submit", "drop_reply", about("P3"));
  const stop = await site.work({ name: "worker-1" });

  await site.submit([{ sku: "A" }, { sku: "A", name: "Twice" }]);
  await site.make(2);
  await archiveSegment(context.ledger, context.storage, 0, 0);
  const inputs = {
    catalog: catalogOf(5),
    plan: planOf({ locales: ["en-US", "de-DE"], missing_translation: "fallback" }),
  };
  const { id } = await site.make(inputs.catalog, inputs.plan);
  await service.decide({ action: "reject", filter: { product: "P4", kind: "clip" }, note: "blurred" });
  await service.decide({ action: "regenerate", filter: { product: "P5", kind: "clip" } });
  await site.settled(await service.release(id, { budget: 200_000 }));
  await site.make(inputs.catalog, inputs.plan);
  await site.make(2, localPlanOf({ catalog: "local", review: { approval: "manual" } }), { sample: 1 });
  await service.pause("fal");
  await writeHistory(site);
  await writeCampaign(site);
  await writeChain(site);
  await stop();

  await saveDataSet(site, `format-${FORMAT}`, {
    ...inputs,
    photo: await readFile(join(site.dir, "photo.jpg"), "base64"),
  });
  await site.close();
}

/** A worker is killed with a clip in each step of buying. */
async function writeUnderWay() {
  const site = await openSite({
    sim: { history: false, outputSide: 36 },
    env: { ...env, REELQUEUE_MAX_IN_FLIGHT: "3" },
  });
  const { sim, service } = site;
  const reach = (product: string, state: string) =>
    until(
      () => site.jobs({ product, kind: "clip", state }),
      (jobs) => jobs.length > 0,
    );
  const plan = planOf({ budget: 3 });
  const worker = await site.worker();
  await site.make(2, plan);

  sim.fail("submit", "drop_reply", about("P3"));
  await site.make(3, plan);
  const download = sim.gate("download", about("P4"));
  await site.submit(4, plan);
  await download.reached;
  sim.doom("forever", { times: 2 });
  await service.decide({ action: "regenerate", filter: { product: "P1", kind: "clip" } });
  await reach("P1", "accepted");
  await service.release((await site.submit(5, plan)).id, { budget: 4.8 });
  await reach("P5", "accepted");
  const submit = sim.gate("submit", about("P6"));
  await site.submit(6, plan);
  await submit.reached;
  await site.submit(9, plan);
  await reach("P9", "ready");
  await worker.kill();

  await saveDataSet(site, `format-${FORMAT}-under-way`, { providerUrl: sim.url, tasks: sim.tasks });
  await site.close();
}

await writeAtRest();
await writeUnderWay();
