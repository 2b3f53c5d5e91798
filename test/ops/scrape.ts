import { serveSite } from "../support/server.ts";
import type { Site } from "../support/site.ts";

/** Series, as they are written, and their values. */
export function seriesIn(text: string): Record<string, number> {
  const samples = text.split("\n").filter((line) => line && !line.startsWith("#"));
  return Object.fromEntries(samples.map((line) => [line.replace(/ \S+$/, ""), Number(line.split(" ").at(-1))]));
}

/** The site's metrics, as Prometheus gets them. It starts no worker. */
export async function metricsOf(site: Site) {
  const server = await serveSite(site, { workers: false });
  const get = () => server.fetch("/metrics", { as: "read" });
  const text = async () => (await get()).text();
  const read = async () => seriesIn(await text());
  return { get, text, read, value: async (series: string) => (await read())[series] };
}
