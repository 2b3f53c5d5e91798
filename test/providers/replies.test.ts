// Replies that the simulators do not give by themselves, each written out from a provider's documentation or clients.
import { describe, expect, test } from "vitest";
import { serve } from "../net/server.ts";
import { faultOf, jpeg, MODELS, providersFor, scratchFile, setUp, signal } from "./harness.ts";

const KEY = "apikey-0123456789";

/** A provider whose calls are answered, in turn, with `[status, body, headers]`. */
async function answering(name, ...replies) {
  const api = await serve((request, response) => {
    const [status, body, headers] = replies.shift();
    request.resume().on("end", () => response.writeHead(status, headers).end(JSON.stringify(body)));
  });
  const prefix = name === "atlas" ? "ATLASCLOUD" : name.toUpperCase();
  const provider = providersFor({ [`${prefix}_API_KEY`]: KEY, [`${prefix}_BASE_URL`]: api.url }).get(name);
  const request = { model: MODELS[name], params: {}, prompt: "Orbit", ratio: "9:16", duration: 4 };
  const prepare = () => provider.prepareClip(request, jpeg, "mark");
  const submit = async () => (await prepare()).send(() => {});
  return { api, provider, request, prepare, submit, poll: () => provider.poll("t", request.model) };
}

describe("atlas", () => {
  const uploaded = [200, { url: "https://files.example/a.jpg" }];

  test.each([
    [[200, { code: 402, msg: "no balance" }], { outcome: "unknown", httpStatus: 200 }],
    [[200, { code: "200", data: { id: "" } }], { outcome: "unknown" }],
    [[408, {}], { outcome: "unknown" }],
    [[499, {}], { outcome: "unknown" }],
    [[503, {}, { "retry-after": "1" }], { outcome: "unknown" }],
    [[403, undefined], { outcome: "refused", fault: { class: "auth" } }],
    [[413, undefined], { outcome: "refused", fault: { class: "invalid_request" } }],
    [[429, {}, { "retry-after": "7" }], { outcome: "refused", fault: { class: "rate_limit", retryAfterMs: 7000 } }],
    [
      [400, { msg: `${KEY} cannot read https://files.example/a.jpg?sig=1` }],
      { fault: { message: "Atlas Cloud: HTTP 400, [key] cannot read https://files.example/a.jpg" } },
    ],
  ])("a submit answered %j", async (reply, outcome) => {
    expect(await (await answering("atlas", uploaded, reply)).submit()).toMatchObject(outcome);
  });

  test.each([
    [
      { status: "succeeded", outputs: null, output: "https://a", price: 0.6048 },
      { link: "https://a", cost: 604_800 },
    ],
    [{ status: "completed", outputs: ["https://a", "https://b"], price: "free" }, { link: "https://a" }],
    [{ status: "timeout" }, { phase: "failed", fault: { class: "provider_failed" }, refunded: true }],
    [{ status: "cancelled" }, { phase: "failed", refunded: false }],
    [{ status: "error" }, { phase: "failed", refunded: false }],
    [
      { status: "completed", has_nsfw_contents: [true] },
      { fault: { class: "moderation" }, refunded: false },
    ],
  ])("a prediction of %j", async (data, status) => {
    expect(await (await answering("atlas", [200, { data }])).poll()).toMatchObject(status);
  });

  test("quotes without buying, and gives no quote where there is none", async () => {
    const { sim, provider, request } = await setUp("atlas", { price: 1.2095 });
    expect(await provider.quote(request)).toBe(1_209_500);
    for (const fault of ["not_found", "bad_key", "bad_request", "no_id", "html"]) {
      sim.fail("quote", fault);
      expect([fault, await provider.quote(request)]).toEqual([fault, undefined]);
    }
    sim.fail("quote", "error");
    expect(await faultOf(provider.quote(request))).toMatchObject({ class: "network" });
    sim.options.price = 0;
    expect(await provider.quote(request)).toBeUndefined();
    sim.options.key = "rotated";
    expect(await faultOf(provider.quote(request))).toMatchObject({ class: "auth" });
    expect(sim.charges).toBe(0);
  });

  test("a key that may not read the balance is not called bad", async () => {
    const { provider } = await answering("atlas", [403, {}], [403, {}]);
    expect([await provider.keyWorks(), await provider.balance()]).toEqual([undefined, undefined]);
  });
});

describe("fal", () => {
  const completed = [200, { status: "COMPLETED" }];
  const internal = [500, { detail: "Internal error", error_type: "internal_error" }];

  test.each([
    [[502, undefined], "network"],
    [internal, "network"],
    [[400, { detail: "Request is still in progress" }], "network"],
    [[429, {}], "rate_limit"],
    [[403, { detail: "User is locked" }], "balance"],
  ])("a result of %j is a passing fault", async (result, errorClass) => {
    expect(await faultOf((await answering("fal", completed, result)).poll())).toMatchObject({ class: errorClass });
  });

  test("an internal error is final when the status confirms it", async () => {
    const { poll } = await answering("fal", [200, { status: "COMPLETED", error: "Internal error" }], internal);
    expect(await poll()).toMatchObject({ phase: "failed", refunded: true });
  });

  test.each([[[502, undefined]], [[503, { message: "No healthy upstream" }]], [internal]])(
    "a result of %j is no refund for a request that failed for another reason",
    async (result) => {
      const { poll } = await answering("fal", [200, { status: "COMPLETED", error: "The image is too small" }], result);
      expect(await poll()).toMatchObject({ phase: "failed", refunded: false });
    },
  );

  test("an upload URL in a reply is untrusted", async () => {
    const inner = await serve((_request, response) => response.end());
    const { prepare } = await answering("fal", [200, { upload_url: inner.url, file_url: "https://a" }]);
    expect((await faultOf(prepare())).message).toContain("REELQUEUE_ALLOW_HOSTS");
    expect(inner.sockets).toEqual([]);
  });

  test("a refusal by the upload host does not pause the account", async () => {
    const { sim, prepare } = await setUp("fal");
    sim.fail("upload", "bad_key", { when: (call) => call.host === "files" });
    expect(await faultOf(prepare())).toMatchObject({ class: "network" });
  });
});

test("Replicate's next page is read from the configured address, whatever host the reply names", async () => {
  const inner = await serve((_request, response) => response.end());
  const pages = [{ results: [], next: `${inner.url}/v1/predictions?cursor=2` }, { results: [] }];
  const { api, provider } = await answering("replicate", ...pages.map((page) => [200, page]));
  await provider.findSubmissions([{ reference: "0:image", model: MODELS.replicate, at: Date.now() }]);
  expect(api.requests[1].url).toBe("/v1/predictions?cursor=2");
  expect(inner.sockets).toEqual([]);
});

describe("kling", () => {
  test.each([
    [401, [1000, 1001, 1002, 1003, 1004], "refused", "auth"],
    [429, [1100, 1304], "refused", "auth"],
    [429, [1101, 1102], "refused", "balance"],
    [429, [1302, 1303], "refused", "rate_limit"],
    [403, [1103], "refused", "invalid_request"],
    [400, [1200, 1201, 1300], "refused", "invalid_request"],
    [404, [1202, 1203], "refused", "invalid_request"],
    [400, [1301], "refused", "moderation"],
    [500, [5000], "unknown", undefined],
    [503, [5001], "unknown", undefined],
    [504, [5002], "unknown", undefined],
  ])("HTTP %i with the codes %j is %s, as %s", async (status, codes, outcome, errorClass) => {
    const { submit } = await answering("kling", ...codes.map((code) => [status, { code }]));
    for (const code of codes) {
      const sent = await submit();
      expect([code, sent.outcome, sent.fault?.class]).toEqual([code, outcome, errorClass]);
    }
  });

  test("an id that has lost digits is not taken", async () => {
    const { submit } = await answering("kling", [200, { code: 0, data: { id: 2 ** 60 } }]);
    expect(await submit()).toMatchObject({ outcome: "unknown" });
  });

  test.each([
    [[{ charge_type: "cash", amount: "4.2" }]],
    [
      [
        { charge_type: "cash", currency: "USD", amount: "0.1" },
        { charge_type: "cash", currency: "USD", amount: "n/a" },
      ],
    ],
  ])("a bill of %j gives no cost", async (billing) => {
    const task = { id: "t", status: "succeeded", outputs: [{ type: "video", url: "https://a" }], billing };
    const status = await (await answering("kling", [200, { data: [task] }])).poll();
    expect([status.link, status.cost]).toEqual(["https://a", undefined]);
  });
});

test.each([
  [[400, { error: { code: "content_filter", message: "Filtered" } }], "failed", "moderation"],
  [[400, { error: { code: "context_length_exceeded", message: "Too long" } }], "failed", "invalid_request"],
  [[200, { code: 429, msg: "The upstream model is busy" }], "failed", "provider_failed"],
  [[400, { error: { code: "unknown_parameter", message: "No such field" } }], "refused", "invalid_request"],
])("a chat that another server than OpenAI answers %j has %s, as %s", async (reply, outcome, errorClass) => {
  const { provider } = await answering("openai", reply);
  const { send } = await provider.prepareChat({ model: "m", params: {}, prompt: "Hi", maxTokens: 9 }, []);
  expect(await send(() => {})).toMatchObject({ outcome, fault: { class: errorClass } });
});

test.each([
  ["atlas", { cost: 600_000 }],
  ["runway", { cost: 600_000, usage: { credits: 60 } }],
  ["kling", { usage: { unit: 3 } }],
  ["replicate", { usage: { predict_time: 41.2 } }],
])("%s reports what it says a task cost", async (name, expected) => {
  const { submit, poll } = await setUp(name);
  const { cost, usage } = await poll((await submit()).task);
  expect({ cost, usage }).toEqual(expected);
});

test.each(["atlas", "runway"])("%s tells its balance", async (name) => {
  const { provider, submit } = await setUp(name, { balance: 0.6 });
  expect(await provider.balance()).toBe(600_000);
  await submit();
  expect(await provider.balance()).toBe(0);
  expect(await submit()).toMatchObject({ outcome: "refused", fault: { class: "balance" } });
});

describe("download", () => {
  test("an output on a private host names the fix", async () => {
    const { sim, provider, submit, poll } = await setUp("atlas", { env: { REELQUEUE_ALLOW_HOSTS: "" } });
    const { link } = await poll((await submit()).task);
    const fault = await faultOf(provider.download(link, await scratchFile(), signal));
    expect(fault).toEqual({ class: "download", message: expect.stringContaining("REELQUEUE_ALLOW_HOSTS") });
    expect(sim.calls("download")).toEqual([]);
  });

  test("an output on the provider's own address needs no allowing, and gets no key", async () => {
    const { api, provider } = await answering("atlas", [200, "video"]);
    await provider.download(`${api.url}/a.mp4`, await scratchFile(), signal);
    expect(api.requests[0].headers.authorization).toBeUndefined();
  });

  test("a local fault is of class storage, and a stalled download can be stopped", async () => {
    const { sim, provider, submit, poll } = await setUp("atlas");
    const { link } = await poll((await submit()).task);
    const file = await scratchFile();
    expect(await faultOf(provider.download(link, `${file}/missing`, signal))).toMatchObject({ class: "storage" });
    const stop = new AbortController();
    sim.gate("download").reached.then(() => stop.abort());
    expect(await faultOf(provider.download(link, file, stop.signal))).toMatchObject({ class: "download" });
  });
});
