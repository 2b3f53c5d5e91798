import { readFile, writeFile } from "node:fs/promises";
import { gunzipSync, gzipSync } from "node:zlib";
import type { Site } from "../support/site.ts";

/* An installation's Redis keys and stored files as one gzipped JSON file, in terms that any Redis version takes. */

/** Raised, with a new data set, whenever a type of document gets a new version. */
export const FORMAT = 1;

const fileOf = (format: number) => new URL(`format-${format}.json.gz`, import.meta.url);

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

export async function saveDataSet(site: Site, format: number, inputs: object) {
  const { client } = site.redis;
  const seen = await everythingIn(site);
  const commands = [];
  for (const key of (await client.keys("*")).sort()) {
    if ((await client.pttl(key)) < 0) commands.push(...(await COMMANDS[await client.type(key)](client, key)));
  }
  const files = {};
  for await (const key of site.context.storage.list(""))
    files[key] = (await site.context.storage.read(key)).toString("base64");
  const dataSet = { commands, files, inputs, seen };
  await writeFile(fileOf(format), gzipSync(JSON.stringify(dataSet), { level: 9 }), { flag: "wx" });
}

export async function loadDataSet(site: Site, format: number, { withRedis }: { withRedis: boolean }) {
  const { commands, files, inputs, seen } = JSON.parse(gunzipSync(await readFile(fileOf(format))).toString());
  for (const [key, bytes] of Object.entries<string>(files))
    await site.context.storage.put(key, Buffer.from(bytes, "base64"));
  for (const command of withRedis ? commands : []) await site.redis.client.call(...command);
  return { inputs, seen };
}
