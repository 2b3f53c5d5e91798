import { once } from "node:events";
import { createWriteStream, openAsBlob, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { planOf } from "../test/support/inputs.ts";
import { TOKENS } from "../test/support/server.ts";
import { type Figure, withSite } from "./figure.ts";
import { childrenOf, megabytes, secondsOf } from "./process-use.ts";

const HEADER = "sku,name,price,image_url";
const product = (row: number) => `S${row},Hat,${row === 1 ? "99" : "9"}.90,http://127.0.0.1/${row}.jpg`;
const wide = (rows: number) => ({
  rows,
  header: HEADER + Array.from({ length: 1992 }, (_, column) => `,c${column}`).join(""),
  line: (row: number) => product(row) + `,${row % 10}`.repeat(1992),
});

const FILES = {
  "1,996 columns": wide(6200),
  "1,996 columns, longer": wide(20_600),
  "1.4 million rows": { rows: 1_400_000, header: HEADER, line: product },
};

/** It takes one product, and holds its clip, so that reading the file is all the work. */
const PLAN = planOf({ where: "product.price > 50", budget: 0.01 });

function treeMegabytes(pid: number): number {
  try {
    return childrenOf(pid).reduce((sum, child) => sum + treeMegabytes(child), megabytes(pid, "VmRSS"));
  } catch {
    // It has ended meanwhile.
    return 0;
  }
}

/** `serve`, with its workers and its readers, while it checks and then imports one file. */
function measure(name: string, { rows, header, line }: ReturnType<typeof wide>): Promise<Figure[]> {
  return withSite({ env: { REELQUEUE_OPERATOR_TOKEN: TOKENS.operator } }, async (site) => {
    const path = join(site.dir, "large.csv");
    const file = createWriteStream(path);
    for (let row = 0; row <= rows; row++) if (!file.write(`${row ? line(row) : header}\n`)) await once(file, "drain");
    await once(file.end(), "close");
    const server = site.spawn(["serve", "--port", "0"]);
    const [, url] = await server.said(/Listening on (\S+)/);
    await server.said(/workers_started/);

    let [peak, slowest, isDone] = [0, 0, false];
    const sampler = setInterval(() => (peak = Math.max(peak, treeMegabytes(server.pid))), 25);
    const asking = (async () => {
      for (; !isDone; await sleep(25))
        slowest = Math.max(slowest, await secondsOf(async () => (await fetch(`${url}/healthz`)).json()));
    })();
    const seconds = [];
    for (const route of ["check?offline=true", "imports"]) {
      const body = new FormData();
      body.append("catalog", await openAsBlob(path), "large.csv");
      body.append("plan", new Blob([PLAN]), "plan.yaml");
      const headers = { authorization: `Bearer ${TOKENS.operator}` };
      const send = async () => {
        const reply = await fetch(`${url}/api/${route}`, { method: "POST", body, headers });
        if (!reply.ok) throw new Error(await reply.text());
        await reply.body.pipeTo(new WritableStream());
      };
      seconds.push(Math.round(await secondsOf(send)));
    }
    await site.settled({ id: "spring" });
    isDone = true;
    clearInterval(sampler);
    await asking;

    const size = Math.round(statSync(path).size / 2 ** 20);
    const detail = `${seconds[0]} s to check, ${seconds[1]} s to import`;
    return [
      { name: `${size} MB of ${name}: peak memory`, value: peak, unit: "MB", atMost: 300 + 3 * size, detail },
      { name: "the slowest /healthz meanwhile", value: slowest, unit: "s", atMost: 1 },
    ];
  });
}

export async function largeFiles(scale: number): Promise<Figure[]> {
  const figures = [];
  for (const [name, file] of Object.entries(FILES))
    figures.push(...(await measure(name, { ...file, rows: file.rows * scale })));
  return figures;
}
