import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, open, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { stringify } from "csv-stringify/sync";
import { rssOf } from "../test/catalog/containers.ts";

type Container = "CSV" | "XML";

const ROWS = 100_000;
const RUNS = 7;
const ROOT = fileURLToPath(new URL("..", import.meta.url));
const PARSE_ONLY = `
  import { readFileSync } from "node:fs";
  import { parse } from "csv-parse/sync";
  console.log(parse(readFileSync(process.argv[1]), { columns: true }).length);`;

const XML_ONLY = `
  import { readFileSync } from "node:fs";
  import { SaxesParser } from "saxes";
  const [parser, items] = [new SaxesParser(), []];
  let text;
  parser.on("opentag", ({ name }) => name === "item" && items.push({}));
  parser.on("text", (read) => (text = read));
  parser.on("closetag", ({ name }) => items.length > 0 && (items.at(-1)[name] = text));
  parser.write(readFileSync(process.argv[1], "utf8")).close();
  console.log(items.length);`;

const THINGS = ["Wool hat", "Café mug", 'Frying pan 12"', "Desk lamp", "Linen shirt", "Trail shoe", "Teapot"];
const COLOURS = ["red", "navy", "sand", "olive", "black"];
const CATEGORIES = ["Apparel > Hats", "Kitchen", "Home & Garden", "Outdoor"];

function catalog(container: Container): string {
  const rows = Array.from({ length: ROWS }, (_, index) => {
    const name = `${THINGS[index % THINGS.length]}, ${COLOURS[index % COLOURS.length]} no. ${index}`;
    return [
      `SKU-${String(index).padStart(6, "0")}`,
      name,
      `${name} is made to last, in small batches.${index % 10 ? " " : "\n"}Easy to care for, and sent within two days.`,
      (5 + ((index * 37) % 50_000) / 100).toFixed(2),
      CATEGORIES[index % CATEGORIES.length],
      `https://cdn.shop.example/products/${index}/main.jpg?v=${1_700_000_000 + index}`,
    ];
  });
  if (container === "XML") {
    const names = ["id", "title", "description", "price", "product_type", "image_link"];
    return rssOf(rows.map((row) => Object.fromEntries(names.map((name, place) => [name, row[place]]))));
  }
  return stringify([["sku", "name", "description", "price", "category", "image_url"], ...rows]);
}

/** From the start of a Node process to its end. Its standard output goes to the file `output`. */
async function secondsOf(args: string[], output: string): Promise<number> {
  const file = await open(output, "w");
  try {
    const start = performance.now();
    const [status] = await once(
      spawn(process.execPath, args, { cwd: ROOT, stdio: ["ignore", file.fd, "inherit"] }),
      "exit",
    );
    if (status !== 0) throw new Error(`A process under measurement ended with status ${status}.`);
    return (performance.now() - start) / 1000;
  } finally {
    await file.close();
  }
}

/**
 * Seconds for the built `check --offline --json` on 100,000 products, and for a process that only reads them into
 * objects with csv-parse or saxes. They take turns, and each round gives both.
 */
export async function benchCheck(container: Container): Promise<number[][]> {
  const folder = await mkdtemp(join(tmpdir(), "reelqueue-bench-"));
  const [file, output] = [join(folder, "catalog"), join(folder, "output")];
  const rounds = [];
  try {
    await writeFile(file, catalog(container));
    for (let run = 0; run < RUNS; run++) {
      const baseline = await secondsOf(
        ["--input-type=module", "--eval", container === "XML" ? XML_ONLY : PARSE_ONLY, file],
        output,
      );
      const ours = await secondsOf(["dist/cli/main.js", "check", file, "--offline", "--json"], output);
      rounds.push([ours, baseline]);
    }
    const { products } = JSON.parse(await readFile(output, "utf8"));
    if (products.length !== ROWS) throw new Error(`check read ${products.length} of ${ROWS} products.`);
    return rounds;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
