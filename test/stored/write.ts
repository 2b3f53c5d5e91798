// Writes the data set of the present format, once: npx tsx test/stored/write.ts
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { archiveSegment } from "../../src/ledger/history/archive.ts";
import { catalogOf, localPlanOf, planOf } from "../support/inputs.ts";
import { openSite } from "../support/site.ts";
import { FORMAT, saveDataSet } from "./data-set.ts";

const env = {
  REELQUEUE_PUBLIC_URL: "https://videos.example",
  REELQUEUE_MAX_IN_FLIGHT: "1",
  REELQUEUE_LEASE_MS: "10000",
};
const site = await openSite({ sim: { history: false, outputSide: 36 }, env });
const { sim, service, context } = site;
const about = (sku: string) => ({ when: (subject) => (subject.body ?? subject).prompt.endsWith(sku) });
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
await stop();

await saveDataSet(site, FORMAT, { ...inputs, photo: await readFile(join(site.dir, "photo.jpg"), "base64") });
await site.close();
