import { waitForImport } from "../src/client/wait.ts";
import { keys } from "../src/ledger/keys.ts";
import { catalogOf, planOf, twelvePlanOf } from "../test/support/inputs.ts";
import { serveSite } from "../test/support/server.ts";
import type { Site } from "../test/support/site.ts";
import { until } from "../test/support/until.ts";
import { type Figure, NO_LIMIT, ratio, redisBytes, withSite } from "./figure.ts";
import { megabytes, secondsOf } from "./process-use.ts";
import { SHOP_IS_ALLOWED, startShop } from "./shop.ts";

/** Twelve videos with captions, over four clips. */
const JOBS_PER_PRODUCT = 16;
const captions = { headline: "{{ variant.hook }}", title: "{{ product.name }}", price: "{{ product.price | money }}" };
/** It buys nothing, so every job is left waiting, and the import settles. */
const PLAN = twelvePlanOf({ template: { captions }, budget: 0.01 });
const LOOKS = 25;
const NEEDLE = { sku: "ONE-OF-A-KIND", name: "Filzpantoffel" };

/** `status` and each page, by name. */
async function looksAt(site: Site, id: string) {
  const server = await serveSite(site, { workers: false });
  const fetchPage = async (path) => {
    const reply = await server.fetch(path);
    if (!reply.ok) throw new Error(`${path} answered ${reply.status}.`);
    await reply.text();
  };
  const pages = ["/metrics", "/", "/imports", `/imports/${id}`, "/jobs", "/jobs?product=P7", "/attention", "/review"];
  // These find one product at either size.
  pages.push("/jobs?search=ANTOFF", "/jobs?search=ne-of-a");
  return {
    status: () => site.service.getImport(id),
    ...Object.fromEntries(pages.map((path) => [path.replace(id, "ID"), () => fetchPage(path)])),
  };
}

/** Median milliseconds, here and at 1,000 jobs. The two take turns, so both meet the same host and equally warm code. */
function timeLooks(large: Site, id: string) {
  return withSite({}, async (small) => {
    await small.worker();
    const made = await small.make([NEEDLE, ...Array(Math.floor(1000 / JOBS_PER_PRODUCT)).fill({})], PLAN);
    const sides = [await looksAt(large, id), await looksAt(small, made.id)];
    const medians: Record<string, number[]> = {};
    for (const name of Object.keys(sides[0])) {
      const times = [[], []];
      for (let turn = 0; turn < 4 * LOOKS; turn++) times[turn % 2].push(await secondsOf(sides[turn % 2][name]));
      medians[name] = times.map((side) => 1000 * side.slice(LOOKS).sort((a, b) => a - b)[LOOKS >> 1]);
    }
    return medians;
  });
}

async function measure(products: number, { inDepth = false } = {}) {
  const shop = await startShop();
  const rows = shop.rows(products);
  Object.assign(rows[0], NEEDLE);
  shop.file = catalogOf(rows);
  return withSite({ env: SHOP_IS_ALLOWED }, async (site) => {
    site.onClose(shop.close);
    const { client } = site.redis;
    const { pid } = await site.worker();
    const emptyBytes = await redisBytes(site);
    await client.config("SET", "slowlog-log-slower-than", "1000", "slowlog-max-len", "100000");

    let id: string;
    const timeImport = (start: () => Promise<{ id: string }>) =>
      secondsOf(async () => {
        ({ id } = await start());
        const { counts } = await waitForImport(site.service, id);
        if (counts.held !== products * 12) throw new Error(`Of ${products} products: ${JSON.stringify(counts)}`);
      });
    const sent = { catalog: { url: `http://${shop.host}/feed.csv` }, plan: PLAN };
    const first = timeImport(() => site.service.follow(sent, {}));
    let smallStartsIn: number;
    if (inDepth) {
      await until(() => shop.bodies > 0);
      const small = Array.from({ length: 10 }, (_, index) => ({ sku: `S${index}` }));
      smallStartsIn = await secondsOf(() =>
        site.submit(small, planOf({ catalog: "small" })).then(() => until(() => site.sim.charges)),
      );
    }
    const seconds = await first;
    // Until it has been archived, a job's first ledger entry is a second copy of it.
    await until(
      () => client.xlen(site.context.ledger.key(keys.stream)),
      (entries) => entries <= 25_000,
      NO_LIMIT,
    );
    const bytesPerJob = ((await redisBytes(site)) - emptyBytes) / (products * JOBS_PER_PRODUCT);
    const looks = inDepth ? await timeLooks(site, id) : {};
    const bodies = shop.bodies;
    const again = [];
    // An import asks after every photo. So does a followed catalog, but only once a day.
    const [askingAll, askingNone] = [() => site.service.importCatalog(sent, {}), () => site.service.refresh("spring")];
    for (const start of inDepth ? [askingAll, askingNone, askingAll] : []) {
      again.push(await timeImport(start));
      for (let index = again.length; index < products; index += 100) rows[index].price = "18.90";
      shop.file = catalogOf(rows);
    }
    const [slowest] = (await client.slowlog("GET", -1)).sort((a, b) => b[2] - a[2]);
    return {
      seconds,
      smallStartsIn,
      bytesPerJob,
      looks,
      again,
      bodiesAgain: shop.bodies - bodies,
      slowest,
      peak: megabytes(pid, "VmHWM"),
    };
  });
}

export async function largeImport(scale: number): Promise<Figure[]> {
  const products = 100_000 * scale;
  // Before and after, since a short run alone says more about the host at that minute than about the import.
  const before = await measure(products / 10);
  const whole = await measure(products, { inDepth: true });
  const tenthSeconds = (before.seconds + (await measure(products / 10)).seconds) / 2;
  return [
    ratio(`import of ${products} products × 12 videos, against a tenth of it`, whole.seconds, tenthSeconds, "s", {
      atMost: 11,
    }),
    { name: "the worker's peak memory", value: whole.peak, unit: "MB", atMost: 500 },
    { name: "Redis memory for a waiting job", value: whole.bytesPerJob / 1000, unit: "KB", atMost: 1.5 },
    {
      name: "the slowest Redis call",
      value: (whole.slowest?.[2] ?? 0) / 1000,
      unit: "ms",
      atMost: 50,
      detail: whole.slowest?.[3][0],
    },
    { name: "a 10-product import behind it starts in", value: whole.smallStartsIn, unit: "s" },
    ratio("unchanged re-import, against the first", whole.again[0], whole.seconds, "s", { atMost: 0.3 }),
    ratio("1% changed, photos not due, against the first", whole.again[1], whole.seconds, "s", { atMost: 0.1 }),
    ratio("1% changed, photos due, against the first", whole.again[2], whole.seconds, "s", { atMost: 0.3 }),
    { name: "image bodies fetched again", value: whole.bodiesAgain, unit: "", atMost: 0 },
    ...Object.entries(whole.looks).map(([name, [large, small]]) =>
      ratio(`${name} at that size, against 1,000 jobs`, large, small, "ms", { atMost: 2 }),
    ),
  ];
}
