// Imports a catalog, waits for it, and prints a line for each video.
//
//   export REELQUEUE_SERVER=http://127.0.0.1:3000 REELQUEUE_TOKEN=…
//   npx tsx import-catalog.ts catalog.csv plan.yaml
//
// It is an ES module, so your package.json needs "type": "module".
import { createClient } from "reelqueue";

const [catalog = "catalog.csv", plan = "plan.yaml"] = process.argv.slice(2);
const { REELQUEUE_SERVER: server = "http://127.0.0.1:3000", REELQUEUE_TOKEN: token = "" } = process.env;
const client = createClient({ server, token, actor: "nightly import" });

const imported = await client.wait(await client.submit({ catalog, plan }));

for (const { row, field, reason } of imported.findings) console.error(`row ${row ?? "-"}, ${field}: ${reason}`);
for (const video of await client.results(imported)) {
  const outcome = video.state === "complete" ? (video.asset?.url ?? video.asset?.uri) : video.reason;
  console.log([video.product_id, video.locale, video.aspect_ratio, video.state, outcome].join("\t"));
}
process.exitCode = imported.needs_person ? 1 : 0;
