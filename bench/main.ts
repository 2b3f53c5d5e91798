// npm run bench -- [NAME…] [--scale 0.1] [--style FILE] [--photo FILE]…
import { parseArgs } from "node:util";
import { oneChange } from "./changes.ts";
import { benchCheck } from "./check.ts";
import { type Figure, ratioOfRounds } from "./figure.ts";
import { largeFiles } from "./large-files.ts";
import { largeImport } from "./large-import.ts";
import { manyNights } from "./nights.ts";
import { largeDownload, slowProvider } from "./pipeline.ts";
import { rebuild } from "./rebuild.ts";
import { benchRender } from "./render.ts";
import { renderWorkers } from "./render-workers.ts";
import { throughput } from "./throughput.ts";

const BENCHMARKS: Record<string, (scale: number) => Promise<Figure[]>> = {
  throughput,
  "slow-provider": slowProvider,
  render: () => benchRender(values),
  "render-workers": renderWorkers,
  rebuild,
  async check() {
    const [csv, xml] = [await benchCheck("CSV"), await benchCheck("XML")];
    return [
      ratioOfRounds("check --offline on 100,000 rows, against csv-parse", csv, "s", { atMost: 3 }),
      ratioOfRounds("the same as an XML feed, against saxes", xml, "s", { atMost: 3 }),
    ];
  },
  "large-file": largeFiles,
  download: largeDownload,
  import: largeImport,
  change: oneChange,
  nights: manyNights,
};

function describe({ name, value, unit, atMost, atLeast, detail }: Figure): string {
  const isMissed = value > (atMost ?? value) || value < (atLeast ?? value);
  const target = atMost !== undefined ? `at most ${atMost}` : atLeast !== undefined ? `at least ${atLeast}` : "";
  const measured = `${Number(value.toPrecision(3))} ${unit}`;
  return [name.padEnd(62), measured.padEnd(10), `${target}${isMissed ? " MISSED" : ""}`.padEnd(20), detail]
    .join(" ")
    .trimEnd();
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    scale: { type: "string", default: "1" },
    style: { type: "string" },
    photo: { type: "string", multiple: true },
  },
});
const unknown = positionals.find((name) => !Object.hasOwn(BENCHMARKS, name));
if (unknown) throw new Error(`There is no benchmark ${unknown}. There are ${Object.keys(BENCHMARKS).join(", ")}.`);
for (const name of positionals.length > 0 ? positionals : Object.keys(BENCHMARKS)) {
  for (const figure of await BENCHMARKS[name](Number(values.scale))) console.log(describe(figure));
}
process.exit();
