import { readFile, writeFile } from "node:fs/promises";
import { gunzipSync, gzipSync } from "node:zlib";
import type { Site } from "../support/site.ts";

/* An installation's Redis keys and stored files as one gzipped JSON file, in terms that any Redis version takes. */

/** Raised, with a new data set, whenever a type of document is added or gets a new version. */
export const FORMAT = 4;

const fileOf = (name: string) => new URL(`${name}.json.gz`, import.meta.url);

/** The commands that make a key again. */
const COMMANDS = {
  string: async (redis, key) => [["SET", key, await redis.get(key)]],
  hash: async (redis, key) => [["HSET", key, ...Object.entries(await redis.hgetall(key)).flat()]],
  set: async (redis, key) => [["SADD", key, ...(await redis.smembers(key))]],
  list: async (redis, key) => [["RPUSH", key, ...(await redis.lrange(key, 0, -1))]],
  zset: async (redis, key) => [["ZADD", key, ...(await redis.zrange(key, 0, -1, "WITHSCORES")).flat().reverse()]],
  stream: async (redis, key) => (await redis.xrange(key, "-", "+")).map(([id, fields]) => ["XADD", key, id, ...fields]),
};

/** What users can see of it, without what names the place it is in. */
export async function everythingIn(site: Site) {
  const jobs = await Promise.all((await site.jobs()).map(({ id }) => site.service.showJob(id)));
  const imports = (await site.service.listImports()).items;
  const view = { imports, jobs, charges: (await site.service.listCharges()).items };
  return JSON.parse(JSON.stringify(view, (name, value) => (name === "uri" ? undefined : value)));
}

export async function saveDataSet(site: Site, name: string, inputs: object) {
  const { client } = site.redis;
  const seen = await everythingIn(site);
  const commands = [];
  for (const key of (await client.keys("*")).sort()) {
    if ((await client.pttl(key)) === -1) commands.push(...(await COMMANDS[await client.type(key)](client, key)));
  }
  const files = {};
  for await (const key of site.context.storage.list(""))
    files[key] = (await site.context.storage.read(key)).toString("base64");
  const dataSet = { commands, files, inputs, seen };
  await writeFile(fileOf(name), gzipSync(JSON.stringify(dataSet), { level: 9 }), { flag: "wx" });
}

export async function loadDataSet(site: Site, name: string, { withRedis }: { withRedis: boolean }) {
  const { commands, files, inputs, seen } = JSON.parse(gunzipSync(await readFile(fileOf(name))).toString());
  // A task is polled where it was accepted, and the simulator has another port now.
  const moved = (text: string) => text.replaceAll(`"${inputs.providerUrl}"`, `"${site.sim.url}"`);
  for (const [key, base64] of Object.entries<string>(files)) {
    const bytes = Buffer.from(base64, "base64");
    await site.context.storage.put(key, key.endsWith(".json") ? Buffer.from(moved(bytes.toString())) : bytes);
  }
  for (const command of withRedis ? commands : []) await site.redis.client.call(...command.map(moved));
  return { inputs, seen };
}
