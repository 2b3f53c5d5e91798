import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import sharp from "sharp";
import { cutOutOf, footageOf, padded, signatureOf, voiceOf } from "./outputs.ts";
import { type Rule, Script } from "./script.ts";
import type { Call, CallFault, Fate, Incoming, Options, Order, Reply, Route, Step, Task, Wire } from "./types.ts";

const DEFAULTS: Options = {
  key: "apikey-simulated-5f2c81d0",
  latencyMs: 0,
  price: 0.6,
  prices: {},
  writer: ({ prompt, pictures }) => (pictures ? "PASS The same product." : `Re ${prompt.split(": ").at(-1)}`),
  photoColor: "orange",
  balance: 1_000_000,
  quote: true,
  history: true,
  historyLagMs: 0,
  linkLifetimeMs: 86_400_000,
  dedupeUploads: false,
  outputSide: 144,
  picture: "moving",
  paddingBytes: 0,
};
const SERVER_ERROR = { status: 500, body: { message: "internal error" } };
const REPLACED: Partial<Record<CallFault, Reply>> = {
  error_after: SERVER_ERROR,
  gateway_502: { status: 502, headers: { "content-type": "text/html" }, body: Buffer.from("<h1>Bad Gateway</h1>") },
  gateway_503: { status: 503, body: { message: "Service Unavailable" } },
  gateway_424: { status: 424, body: { message: "The upstream server did not answer" } },
  no_id: { body: {} },
  html: { headers: { "content-type": "text/html" }, body: Buffer.from("<!doctype html><title>One moment</title>") },
};

/** A provider on two loopback origins, its API and its file host, with what tests need to steer and watch it. */
export class Simulator {
  url: string;
  filesUrl: string;
  /** What a worker needs to use this simulator. */
  env: Record<string, string>;
  options: Options;
  tasks: Task[] = [];
  requests: Call[] = [];
  /** The most tasks that were running at once, by the provider's own clock. */
  maxInFlight = 0;
  /** Every Authorization header that reached the file host. */
  leakedKeys: string[] = [];

  #wire: Wire;
  #routes: Route[];
  #servers: Server[] = [];
  #byId = new Map<string, Task>();
  #running = new Set<Task>();
  #footage = new Map<Task, Buffer>();
  #photos = new Map<string, { sha256: string; ratio: string }>();
  #faults = new Script<Call, CallFault>();
  #fates = new Script<Task, Fate>();
  #gates = new Script<Call, (call: Call) => Promise<void>>();

  static async start(wireOf: (sim: Simulator) => Wire, options: Partial<Options> = {}) {
    const sim = new Simulator();
    sim.options = { ...DEFAULTS, ...options };
    sim.#wire = wireOf(sim);
    const path = /^\/outputs\/(?<task>[^/]+)\.mp4$/;
    const output: Route = { step: "download", host: "files", method: "GET", path, handle: (got) => sim.#output(got) };
    sim.#routes = [...sim.#wire.routes, output];
    sim.url = await sim.#listen("api");
    sim.filesUrl = await sim.#listen("files");
    sim.env = {
      [`${sim.#wire.variablePrefix}_API_KEY`]: sim.options.key,
      [`${sim.#wire.variablePrefix}_BASE_URL`]: sim.url + (sim.#wire.basePath ?? ""),
      REELQUEUE_ALLOW_HOSTS: new URL(sim.filesUrl).host,
    };
    return sim;
  }

  /** Every accepted submit is a charge, refunded later or not. */
  get charges() {
    return this.tasks.length;
  }

  calls(step: Step) {
    return this.requests.filter((call) => call.step === step);
  }

  /** Spoils the next call of this step, or those the rule picks. Returns a function that withdraws the fault. */
  fail(step: Step, fault: CallFault, { times, when = () => true }: Rule<Call> = {}) {
    return this.#faults.add(fault, { times, when: (call) => call.step === step && when(call) });
  }

  /** Decides how the next accepted task ends, or those the rule picks. `task.fate` can also be set later. */
  doom(fate: Fate, rule: Rule<Task> = {}) {
    return this.#fates.add(fate, rule);
  }

  /** Holds the next call of this step after its work is done: before the reply, or halfway through a download. */
  gate(step: Step, { when = () => true }: Pick<Rule<Call>, "when"> = {}) {
    let arrive: (call: Call) => void;
    let open: () => void;
    const reached = new Promise<Call>((resolve) => (arrive = resolve));
    const opened = new Promise<void>((resolve) => (open = resolve));
    const hold = (call: Call) => {
      arrive(call);
      return opened;
    };
    this.#gates.add(hold, { when: (call) => call.step === step && when(call) });
    return { reached, release: () => open() };
  }

  async close() {
    for (const server of this.#servers) server.close().closeAllConnections();
    await Promise.all(this.#servers.splice(0).map((server) => once(server, "close")));
  }

  /** Keeps what is needed of an uploaded photo. Gives the URL to use, which `dedupeUploads` may change. */
  async keepPhoto(url: string, bytes: Buffer) {
    const photo = await describePhoto(bytes);
    const kept = this.options.dedupeUploads ? `${this.filesUrl}/uploads/${photo.sha256}.jpg` : url;
    this.#photos.set(url, photo).set(kept, photo);
    return kept;
  }

  /** Charges for an order and starts its task. */
  async accept(call: Call, { image, ...order }: Order) {
    const photo = typeof image === "string" ? this.#photos.get(image) : image && (await describePhoto(image));
    const ratio = order.ratio?.includes(":")
      ? lowestTerms(order.ratio.split(":").map(Number))
      : (photo?.ratio ?? "1:1");
    const footage = await this.#footageFor({ ...order, ratio });
    const id = this.#wire.newId();
    const task: Task = {
      ...order,
      id,
      ratio,
      imageSha256: photo?.sha256,
      outputSha256: createHash("sha256").update(footage).update(signatureOf(id)).digest("hex"),
      createdAt: Date.now(),
      fate: "succeed",
      price: this.options.prices[order.makes ?? "clip"] ?? this.options.price,
      polls: 0,
      downloads: 0,
      charged: true,
      refunded: false,
    };
    task.fate = this.#fates.take(task) ?? "succeed";
    this.options.balance -= task.price;
    for (const other of this.#running) this.stateOf(other);
    this.#keep(task, footage);
    this.maxInFlight = Math.max(this.maxInFlight, this.#running.add(task).size);
    call.task = task;
    return task;
  }

  /** Has the tasks that an earlier simulator accepted. They are finished. */
  async takeOver(tasks: Task[]) {
    for (const task of tasks) {
      this.#keep({ ...task, fate: "succeed" }, await this.#footageFor(task));
    }
  }

  task(id: string) {
    return this.#byId.get(id);
  }

  stateOf(task: Task): Exclude<Fate, "forever"> | "running" {
    if (task.fate === "forever") return "running";
    if (task.fate === "unknown_status") return task.fate;
    if (this.#running.has(task) && Date.now() < task.createdAt + this.options.latencyMs) return "running";
    this.#running.delete(task);
    if (this.#wire.refunds.includes(task.fate) && !task.refunded) {
      task.refunded = true;
      this.options.balance += task.price;
    }
    return task.fate;
  }

  outputOf(task: Task) {
    return Buffer.concat([this.#footage.get(task), signatureOf(task.id)]);
  }

  /** A signed link that expires. */
  linkTo(task: Task) {
    return `${this.filesUrl}/outputs/${task.id}.mp4?expires=${Date.now() + this.options.linkLifetimeMs}&signature=s3cr3t`;
  }

  /** The tasks that the provider's history shows, newest first. */
  listed() {
    const until = Date.now() - this.options.historyLagMs;
    return this.tasks.filter((task) => task.createdAt <= until).reverse();
  }

  async #footageFor({ makes, ratio, duration }: Pick<Task, "makes" | "ratio" | "duration">) {
    if (makes === "image") return cutOutOf(this.options.photoColor);
    if (makes) return makes === "speech" ? voiceOf([[0.1, 0.9]], 1) : Buffer.alloc(0);
    const { outputSide, picture, paddingBytes } = this.options;
    return padded(await footageOf(ratio, duration, outputSide, picture), paddingBytes);
  }

  #keep(task: Task, footage: Buffer) {
    this.tasks.push(task);
    this.#byId.set(task.id, task);
    this.#footage.set(task, footage);
  }

  #output({ call: { task }, query }: Incoming): Reply {
    if (!task || task.fate === "output_gone") return { status: 404 };
    if (Date.now() >= Number(query.get("expires"))) return { status: 403 };
    task.downloads++;
    return { headers: { "content-type": "video/mp4" }, body: this.outputOf(task) };
  }

  async #listen(host: Call["host"]) {
    const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
      const chunks: Buffer[] = [];
      request.on("data", (chunk) => chunks.push(chunk));
      // A request that its sender never finished is not served.
      request.on("end", () => this.#serve(host, request, Buffer.concat(chunks), response));
    });
    this.#servers.push(server);
    await once(server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  }

  async #serve(host: Call["host"], request: IncomingMessage, bytes: Buffer, response: ServerResponse) {
    const { method, headers } = request;
    const { pathname: path, searchParams: query } = new URL(request.url, this.url);
    const route = this.#routes
      .filter((route) => (route.host ?? "api") === host && route.method === method)
      .find((route) => route.path.test(path) && (!route.query || query.has(route.query)));
    const params = route?.path.exec(path).groups ?? {};
    const json =
      headers["content-type"]?.includes("json") && bytes.length > 0 ? JSON.parse(bytes.toString()) : undefined;
    const task = this.task(params.task ?? query.get("task_ids"));
    const call: Call = { step: route?.step, host, method, path, headers, at: Date.now(), task };
    if (call.step === "submit") call.body = json;
    if (call.step === "poll" && task) task.polls++;
    if (host === "files" && headers.authorization) this.leakedKeys.push(headers.authorization);
    this.requests.push(call);

    call.fault = this.#faults.take(call);
    if (call.fault === "drop_request") return response.destroy();
    const reply = this.#turnAway(call) ?? (await route.handle({ call, params, query, bytes, json }));
    await this.#answer(call, REPLACED[call.fault] ?? reply, response);
  }

  #turnAway({ fault, host, step, headers }: Call): Reply | undefined {
    const { refusals, scheme } = this.#wire;
    if (fault === "error") return SERVER_ERROR;
    if (fault === "redirect") return { status: 307, headers: { location: `${this.filesUrl}/elsewhere` } };
    if (fault in refusals) return refusals[fault];
    if (host === "api" && headers.authorization !== `${scheme} ${this.options.key}`) return refusals.bad_key;
    if (!step || ((step === "quote" || step === "history") && !this.options[step])) return refusals.not_found;
    if (step === "submit" && this.options.balance < this.options.price) return refusals.no_credit;
    return undefined;
  }

  async #answer(call: Call, { status = 200, headers, body = {} }: Reply, response: ServerResponse) {
    const bytes = Buffer.isBuffer(body) ? body : Buffer.from(JSON.stringify(body));
    const hold = this.#gates.take(call);
    const halved = call.fault === "truncate" || call.fault === "stall" || (hold && call.step === "download");
    const sent = halved ? bytes.length >> 1 : 0;
    const usual = { "content-type": "application/json", "content-length": bytes.length, "x-request-id": randomUUID() };
    response.writeHead(status, { ...usual, ...headers });
    if (halved) await new Promise((flushed) => response.write(bytes.subarray(0, sent), flushed));
    await hold?.(call);
    if (call.fault === "drop_reply" || call.fault === "truncate") response.destroy();
    else if (call.fault !== "hang" && call.fault !== "stall") response.end(bytes.subarray(sent));
  }
}

/** The named file of a multipart upload, with the other fields. */
export async function uploadedFile({ call, bytes }: Incoming, field: string) {
  const form = await new Response(bytes, { headers: { "content-type": call.headers["content-type"] } }).formData();
  const file = form.get(field) as File | null;
  return file && { name: file.name, bytes: Buffer.from(await file.arrayBuffer()), form };
}

async function describePhoto(bytes: Buffer) {
  const { width, height } = await sharp(bytes)
    .metadata()
    .catch(() => ({ width: 1, height: 1 }));
  return { sha256: createHash("sha256").update(bytes).digest("hex"), ratio: lowestTerms([width, height]) };
}

function lowestTerms([width, height]: number[]) {
  const common = (a: number, b: number) => (b === 0 ? a : common(b, a % b));
  return [width, height].map((side) => side / common(width, height)).join(":");
}
