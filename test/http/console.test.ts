import { expect } from "vitest";
import { catalogOf, planOf } from "../support/inputs.ts";
import { serveSite } from "../support/server.ts";
import type { Site } from "../support/site.ts";
import { test } from "../support/site-test.ts";
import { cookieOf } from "./support.ts";

const headers = { accept: "text/html" };

async function consoleOf(site: Site) {
  const server = await serveSite(site, { workers: false });
  const stopWorkers = await site.work();
  const post = (path: string, fields = {}, as = "operator") =>
    server.fetch(path, {
      as,
      headers: { ...headers, referer: `${server.url}/attention` },
      method: "POST",
      body: new URLSearchParams(fields),
    });
  async function html(path: string, as = "operator") {
    const response = await server.fetch(path, { as, headers });
    expect(response.status, path).toBe(200);
    return response.text();
  }
  /** The hidden fields of the page's forms. */
  async function formAt(path: string) {
    const inputs = (await html(path)).matchAll(/<input type="hidden" name="(\w+)" value="([^"]*)"/g);
    return Object.fromEntries([...inputs].map(([, name, value]) => [name, value]));
  }
  return { server, post, html, formAt, stopWorkers };
}

const noticeOf = (response: Response) => decodeURIComponent(response.headers.get("set-cookie"));

test("a confirmation buys only what its page stated, once", async ({ open }) => {
  const site = await open();
  const { post, formAt } = await consoleOf(site);
  site.sim.doom("fail", { times: Number.POSITIVE_INFINITY });
  const view = await site.make(2);
  const form = await formAt("/decide?action=redrive&state=dead&error=provider_failed&back=/attention");
  expect(form.max_cost).toBe("1.2");
  await site.make([{ sku: "LATE" }], planOf(), { partial: true });

  const dearer = await post("/decide", { ...form, max_cost: "0.6" });
  expect(dearer.status).toBe(409);
  expect(await dearer.text()).toMatch(/It would now cost \$1.20, not \$0.60.*href="\/attention">Go back/s);
  expect((await post("/decide", { ...form, max_cost: "" })).status).toBe(400);
  expect(site.sim.charges).toBe(3);

  const confirmed = await post("/decide", form);
  expect(confirmed.headers.get("location")).toBe("/attention");
  expect(noticeOf(confirmed)).toContain("Redrove 2 jobs for $1.20. 1 job left alone");
  expect((await site.settled(view)).clips).toEqual({ dead: 3 });

  const again = await post("/decide", { ...form, back: "//elsewhere.invalid" });
  expect(noticeOf(again)).toContain("Nothing was done.");
  expect(again.headers.get("location")).toBe("/");
  expect(site.sim.charges).toBe(5);
});

test("each role sees the buttons that it may use, and the server refuses the rest", async ({ open }) => {
  const site = await open();
  const { server, post, html, formAt } = await consoleOf(site);
  site.sim.doom("fail");
  const { id } = await site.make(2, planOf({ review: { approval: "manual", decode: false } }));
  const [dead] = await site.jobs({ state: "dead" });
  const approval = { ...(await formAt("/review")), action: "approve" };
  const redrive = await formAt(`/decide?action=redrive&id=${dead.id}`);
  const buttons: [page: string, mark: string, roles: string[]][] = [
    ["/", "/providers/atlas/pause", ["operator"]],
    ["/", 'href="/queues"', ["operator"]],
    ["/attention", "action=redrive", ["operator"]],
    [`/jobs/${dead.id}`, "action=cancel", ["operator"]],
    [`/jobs/${dead.id}`, "action=regenerate", ["operator", "marketing"]],
    ["/review", 'value="approve"', ["operator", "marketing"]],
    ["/imports", "/imports/new", ["operator", "marketing"]],
    ["/", ">Decide<", ["operator"]],
    ["/catalogs/spring", "/spring/draft", ["operator", "marketing"]],
    ["/catalogs/spring", "/feeds/", ["operator", "marketing"]],
    [`/imports/${id}`, `${id}/cancel`, ["operator", "marketing"]],
    [`/imports/${id}`, `${id}/export`, ["operator", "marketing"]],
  ];
  for (const role of ["operator", "marketing", "read"])
    for (const [page, mark, roles] of buttons)
      expect((await html(page, role)).includes(mark), `${role} ${mark}`).toBe(roles.includes(role));

  const steering = ["release", "cancel", "accept", "retry"].map((verb) => `/imports/${id}/${verb}`);
  const refused = await Promise.all([
    post("/decide", redrive, "marketing"),
    post("/providers/atlas/pause", {}, "marketing"),
    post("/providers/atlas/resume", {}, "marketing"),
    post("/decide", approval, "read"),
    ...["/imports", "/drafts", `/imports/${id}/draft`, "/resume-queues", ...steering].map((path) =>
      post(path, {}, "read"),
    ),
    server.fetch(`/imports/${id}/export`, { as: "read" }),
  ]);
  expect(refused.map(({ status }) => status)).toEqual(refused.map(() => 403));
  expect((await site.service.getImport(id)).clips).toEqual({ dead: 1, review: 1 });
  expect((await post("/decide", approval, "marketing")).status).toBe(303);

  for (const part of ["video", "photo"])
    expect((await server.fetch(`/jobs/${approval.id}/${part}`, { as: null })).status).toBe(401);
  const piece = await server.fetch(`/jobs/${approval.id}/video`, { as: "read", headers: { range: "bytes=4-7" } });
  expect([piece.status, await piece.text()]).toEqual([206, "ftyp"]);
});

test("catalog text stays text on every page", async ({ open }) => {
  const site = await open();
  const { server, html } = await consoleOf(site);
  const text = `"><marquee>&'`;
  site.sim.doom("fail");
  const rows = [{ sku: `1${text}` }, { sku: `2${text}` }, { sku: `3${text}`, image_url: text }];
  const { id } = await site.make(rows, planOf({ review: { approval: "manual", decode: false } }));
  const [dead] = await site.jobs({ state: "dead" });
  const search = await server.fetch(`/search?q=${encodeURIComponent(dead.product_id)}`);
  const found = search.headers.get("location");

  const confirm = `/decide?action=cancel&product=${encodeURIComponent(dead.product_id)}`;
  for (const path of [
    found,
    confirm,
    "/catalogs/spring",
    `/imports/${id}/findings`,
    "/attention",
    "/review",
    "/spend",
    `/jobs/${dead.id}`,
    `/imports/${id}`,
  ]) {
    const page = await html(path);
    expect(page, path).toContain("&lt;marquee");
    expect(page, path).not.toContain("<marquee");
  }
  expect(await html(found)).toContain(`/jobs/${dead.id}`);
});

test("an unknown submit is settled by attaching its task", async ({ open }) => {
  const site = await open({ sim: { history: false } });
  const { post, html, formAt } = await consoleOf(site);
  site.sim.fail("submit", "drop_reply");
  const view = await site.make(1);
  expect(await html("/attention")).toContain("Resubmit all…");
  const [{ id }] = await site.jobs({ state: "needs_attention" });
  const form = await formAt(`/jobs/${id}`);

  expect((await post("/decide", { ...form, task: "no-such-task" })).status).toBe(400);
  expect((await post("/decide", { ...form, task: ` ${site.sim.tasks[0].id} ` })).status).toBe(303);
  // With no history, the provider cannot confirm that the task is this clip's.
  await site.settled(view);
  expect(await html(`/jobs/${id}`)).toContain("Detach");
  await site.service.decide({ action: "approve", ids: [id] });
  expect((await site.settled(view)).counts).toEqual({ complete: 1 });
  expect(site.sim.charges).toBe(1);
});

test("an import's findings, budget and provider are dealt with from its pages", async ({ open }) => {
  const site = await open();
  const { server, post, html, formAt } = await consoleOf(site);
  const footage = { prompt: "{{ product.description }}" };
  const plan = planOf({ budget: 0.6, footage, template: { limits: { description: 20 } } });
  const view = await site.make([{}, {}, { description: "Far more words than the plan allows" }], plan);
  const path = `/imports/${view.id}`;
  expect(await html(path)).toContain("1 purchase over this month's budget");
  expect(await (await server.fetch(`${path}/findings.csv`)).text()).toMatch(/^4,P3,.*copy_review/m);

  await post("/providers/atlas/pause");
  expect(await html(`${path}/accept`)).toMatch(/costs an estimated <b>\$0.60.*Far more words than the plan allows/s);
  const acceptance = await formAt(`${path}/accept`);
  for (const other of [{ digest: "of other findings" }, { max_cost: "0.5" }])
    expect((await post(`${path}/accept`, { ...acceptance, ...other })).status).toBe(409);
  await post(`${path}/accept`, acceptance);
  await site.settled(view);
  expect(noticeOf(await post(`${path}/release`))).toContain("nothing was released");
  await post(`${path}/release`, { budget: "1.2" });
  const [waiting] = await site.jobs({ state: "ready" });
  expect(await html(`/jobs/${waiting.id}`)).toContain("It goes on once atlas is no longer paused.");
  expect(await html(path)).toContain("atlas is paused");
  await post("/providers/atlas/resume");
  expect((await site.settled(view)).counts).toEqual({ complete: 2, held: 1 });
  expect(await html("/spend?by=catalog")).toMatch(/Total for this period: <b[^>]*>\$1.20.*>spring<.*?"number">2</s);
  expect(await (await server.fetch("/spend/totals.csv?by=catalog")).text()).toContain("spring,2,1.2,");
  expect((await (await server.fetch("/spend/charges.csv")).text()).match(/,atlas,/g)).toHaveLength(2);

  expect(await html(`${path}/feed?format=meta&ratio=9:16`)).toMatch(
    /It has 2 rows.*1 video left out.*\/feeds\/.*\.csv\?ratio=9%3A16"/s,
  );

  await post(`${path}/cancel`);
  expect((await site.settled(view)).counts).toEqual({ complete: 2, cancelled: 1 });
});

test("a confirmation carries every filter that its page was drawn with", async ({ open }) => {
  const site = await open();
  const { formAt } = await consoleOf(site);
  const { id } = await site.submit();
  const filter = {
    import: id,
    state: "review",
    product: "P1",
    error: "review",
    kind: "clip",
    awaiting_approval: "true",
  };
  expect(await formAt(`/decide?${new URLSearchParams({ action: "reject", ...filter })}`)).toMatchObject(filter);
});

test("giving up a paid clip says so, and marketing is told that a dead download is free to fetch", async ({ open }) => {
  const site = await open();
  const { html } = await consoleOf(site);
  site.sim.fail("download", "error", { times: Number.POSITIVE_INFINITY });
  await site.make(2);
  const [dead] = await site.jobs({ state: "dead", error: "download" });
  expect(await html("/decide?action=cancel&state=dead")).toMatch(/gives up <b>\$1.20<\/b> that has been paid/);
  for (const path of ["/attention", `/jobs/${dead.id}`, `/decide?action=regenerate&id=${dead.id}`])
    expect(await html(path, "marketing")).toContain("Ask an operator to redrive it");
});

test("after a loss of Redis, the console says so and still has an unknown submit and a sign-out", async ({ open }) => {
  const site = await open({ sim: { history: false }, env: { REELQUEUE_RECONCILE_MS: "3000" } });
  const { server, html, stopWorkers } = await consoleOf(site);
  site.sim.fail("submit", "drop_reply");
  await site.make(3);
  const [gone, kept] = [await cookieOf(server), await cookieOf(server)];
  const pause = async (cookie) =>
    (await server.fetch("/providers/fal/pause", { as: null, method: "POST", headers: { cookie } })).status;
  await server.fetch("/sign-out", { as: null, method: "POST", headers: { cookie: gone } });
  expect([await pause(gone), await pause(kept)]).toEqual([401, 303]);

  await site.redis.client.flushall();
  const { clips } = await site.settled({ id: "spring" });
  const [{ id }] = await site.jobs({ state: "needs_attention" });
  const { timeline } = await site.service.showJob(id);
  const { rebuilt_at } = await site.service.overview();
  expect(clips).toEqual({ complete: 2, needs_attention: 1 });
  expect(Date.parse(timeline.at(-1).at) - Date.parse(rebuilt_at)).toBeLessThan(3000);
  expect(await html("/")).toMatch(/the ledger was rebuilt from storage.*<b>2<\/b> of 3 videos/s);
  expect([await pause(gone), await pause(kept)]).toEqual([401, 303]);

  // Workers cannot close without Redis.
  await stopWorkers();
  await site.redis.stop();
  const down = await server.fetch("/", { headers });
  expect([down.status, await down.text()]).toEqual([503, expect.stringContaining('http-equiv="refresh"')]);
});

test("a dry run warns of a key that the workers lack", async ({ open }) => {
  const site = await open();
  await site.work({ env: { ATLASCLOUD_API_KEY: "" } });
  const view = await site.submit(1, planOf(), { dry_run: true });
  expect(view).toMatchObject({ warnings: [expect.stringContaining("ATLASCLOUD_API_KEY")], needs_person: false });
});

test("a bad plan brings the form back with the cause", async ({ open }) => {
  const { server } = await consoleOf(await open());
  const body = new FormData();
  body.set("catalog", new Blob([catalogOf(1)]), "catalog.csv");
  body.set("plan", new Blob([planOf({ aspect_ratios: ["7:3"] })]), "plan.yaml");
  const response = await server.fetch("/imports", { method: "POST", headers, body });
  expect(response.status).toBe(400);
  expect(await response.text()).toMatch(/role="alert">.*“Shapes”: must be one of.*name="plan"/s);
});

test("no page asks more of Redis when there are more jobs", async ({ open }) => {
  const site = await open();
  const server = await serveSite(site, { workers: false });
  const { redis } = server.context.ledger;
  const send = redis.sendCommand.bind(redis);
  let words = 0;
  redis.sendCommand = (command, stream) => {
    words += 1 + command.args.length;
    return send(command, stream);
  };
  site.sim.doom("moderation", { times: 6 });
  async function costsWith(products: number) {
    const stop = await site.work();
    const { id } = await site.make(products, planOf({ budget: 6 }));
    await stop();
    const costs = [];
    for (const path of ["/", "/", "/attention", "/review", "/jobs", "/jobs?state=held", "/spend", `/imports/${id}`]) {
      words = 0;
      expect((await server.fetch(path)).status).toBe(200);
      costs.push(words);
    }
    // The first request also checks the ledger.
    return costs.slice(1);
  }

  // Both are more than the one batch of held clips that an import's status looks at.
  const [few, many] = [await costsWith(250), await costsWith(1250)];

  for (const [page, cost] of many.entries()) expect(cost / few[page]).toBeLessThan(1.3);
});
