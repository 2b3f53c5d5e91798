// The baseline: bare BullMQ with retries and no ledger, a queue per step. It makes the same HTTP calls through the same
// adapter, and syncs the same files. Usage: bare-worker.js BUILD
import { createHash, randomUUID } from "node:crypto";
import { mkdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { DelayedError, Queue, Worker } from "bullmq";
import { Redis } from "ioredis";

const built = (path) => import(pathToFileURL(`${process.argv[2]}/cli/${path}.js`));
const [{ readConfig }, { storageOf, toolsOf }] = await Promise.all(["config", "tools"].map(built));
const config = readConfig();
const { leaseMs, pollMs, retryMs, tmpDir } = config.settings;
const storage = await storageOf(config);
const { http, providers } = toolsOf(config, storage);
const provider = providers.get("atlas");
const connection = new Redis(config.redisUrl, { maxRetriesPerRequest: null });
const signal = new AbortController().signal;
await mkdir(tmpDir, { recursive: true });

const defaultJobOptions = { attempts: 20, backoff: retryMs, removeOnComplete: 200 };
const [poll, download, review] = ["poll", "download", "review"].map(
  (name) => new Queue(name, { connection, defaultJobOptions }),
);
const keep = (id, name, value) =>
  storage.put(`bare/${id.slice(-2)}/${id}/${name}.json`, Buffer.from(JSON.stringify(value)));

const sha256Of = (bytes) => createHash("sha256").update(bytes).digest("hex");

async function fetchPhoto(url) {
  const { body } = await http.fetch(url, { maxBytes: 30_000_000 });
  const sha256 = sha256Of(body);
  await storage.put(`blobs/${sha256.slice(0, 2)}/${sha256}`, body);
  return body;
}

const STEPS = {
  async submit({ id, data }) {
    const photo = await (data.photo ? fetchPhoto(data.photo) : readFile("photo.jpg"));
    const prepared = await provider.prepareClip(data, photo, randomUUID());
    await keep(id, "intent", data);
    const reply = await prepared.send(() => {});
    if (reply.outcome !== "accepted") throw new Error(reply.outcome);
    await Promise.all([keep(id, "receipt", reply), poll.add(id, { task: reply.task }, { jobId: id, delay: pollMs })]);
  },
  async poll(job, token) {
    const { link } = await provider.poll(job.data.task);
    if (link) return void (await download.add(job.id, { link }, { jobId: job.id }));
    await job.moveToDelayed(Date.now() + pollMs, token);
    throw new DelayedError();
  },
  async download({ id, data }) {
    const file = join(tmpDir, `${randomUUID()}.mp4`);
    await provider.download(data.link, file, signal);
    const sha256 = sha256Of(await readFile(file));
    await storage.putFile(`bare/${id.slice(-2)}/${id}/${sha256}.mp4`, file);
    await Promise.all([keep(id, "manifest", { sha256 }), rm(file)]);
    await review.add(id, { sha256 }, { jobId: id });
  },
  review: ({ id, data }) => connection.hset("done", id, data.sha256),
};

const CONCURRENCY = { submit: 32, poll: 64, download: 48, review: 32 };
for (const [name, step] of Object.entries(STEPS)) {
  const stalls = { lockDuration: leaseMs, stalledInterval: Math.ceil(leaseMs / 4), maxStalledCount: 1000 };
  new Worker(name, step, { connection, concurrency: CONCURRENCY[name], ...stalls }).on("error", () => {});
}
console.error("workers_started");
