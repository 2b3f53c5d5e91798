import { describe, expect } from "vitest";
import { ROUTES } from "../../src/http/api/routes.ts";
import { SESSION_MS, sealSession } from "../../src/http/sessions.ts";
import { WRONG_TOKENS } from "../../src/http/sign-in.ts";
import { serveSite, TOKENS } from "../support/server.ts";
import { test } from "../support/site-test.ts";
import { cookieOf, json, post, problem, signIn, upload } from "./support.ts";

const READS = [
  "listStyles",
  "getStyle",
  "listCatalogs",
  "getPlan",
  "listImports",
  "getImport",
  "listFindings",
  "overview",
  "listJobs",
  "showJob",
  "listCharges",
  "spendTotals",
];
const OPERATIONS = [
  "redriveJobs",
  "resubmitJobs",
  "attachJobs",
  "detachJobs",
  "notChargedJobs",
  "cancelJobs",
  "prune",
  "pause",
  "resume",
  "audit",
  "doctor",
];
const PAGE = { accept: "text/html,application/xhtml+xml,*/*;q=0.8" };

const idle = async (open, options = {}) => serveSite(await open(), { workers: false, ...options });

describe.concurrent("tokens", () => {
  test("each token opens the routes of its role, and no others", async ({ open }) => {
    const server = await idle(open);
    const opened = { operator: [], marketing: [], read: [] };
    for (const { name, method, path } of ROUTES) {
      const call = (as) => server.fetch(`/api${path.replace(":id", "x")}`, { method: method.toUpperCase(), as });
      await problem(call(null), 401);
      for (const role of Object.keys(opened)) if ((await call(role)).status !== 403) opened[role].push(name);
    }
    const all = ROUTES.map(({ name }) => name);
    expect(opened).toEqual({ operator: all, marketing: all.filter((name) => !OPERATIONS.includes(name)), read: READS });

    const statuses = (path) =>
      Promise.all(["operator", "marketing", "read", null].map(async (as) => (await server.fetch(path, { as })).status));
    expect(await statuses("/metrics")).toEqual([200, 200, 200, 401]);
    expect(await statuses("/api/openapi.json")).toEqual([200, 200, 200, 401]);
    for (const path of ["/queues", "/queues/api/queues", "/QUEUES/api/queues"])
      expect(await statuses(path)).toEqual([200, 403, 403, 401]);
    for (const path of ["/healthz", "/readyz"]) expect(await statuses(path)).toEqual([200, 200, 200, 200]);
  });

  test("a browser with no session gets the sign-in page with 401, and a script a problem", async ({ open }) => {
    const server = await idle(open);
    for (const path of ["/", "/queues", "/jobs/v-1", "/no-such-page"]) {
      const page = await server.fetch(path, { as: null, headers: PAGE });
      expect([page.status, page.headers.get("www-authenticate")]).toEqual([401, 'Bearer realm="reelqueue"']);
      expect(await page.text()).toContain('action="/sign-in"');
      await problem(server.fetch(path, { as: null }), 401);
    }
    await problem(server.fetch(`/api/overview?token=${TOKENS.read}`, { as: null, headers: PAGE }), 401);
    for (const token of [TOKENS.read.slice(0, -1), `${TOKENS.read}x`, TOKENS.read.toUpperCase()])
      await problem(server.fetch("/api/overview", { headers: { authorization: `Bearer ${token}` } }), 401);
  });

  test("wrong tokens are limited, and that locks out neither a long token nor a session", async ({ open }) => {
    const server = await idle(open, { tokens: { ...TOKENS, read: "short" } });
    const bearer = (token) => server.fetch("/api/overview", { headers: { authorization: `Bearer ${token}` } });
    const cookie = await cookieOf(server, "read");
    for (let repeat = 0; repeat < 2 * WRONG_TOKENS.most; repeat++) await problem(bearer("outdated"), 401);
    await json(bearer("short"));

    for (let guess = 1; guess < WRONG_TOKENS.most; guess++)
      expect((await signIn(server, { token: `wrong-${guess}` })).status).toBe(401);
    const limited = await signIn(server, { token: "one-more" });
    expect([limited.status, Number(limited.headers.get("retry-after")) > 0]).toEqual([429, true]);
    // Or the answer would still tell a right guess from a wrong one.
    await problem(bearer("short"), 429);
    await json(bearer(TOKENS.operator));
    await json(server.fetch("/api/overview", { as: null, headers: { cookie } }));
  });

  test("the ledger records the role, and one short line of the name that was given", async ({ open }) => {
    const server = await idle(open);
    const actor = encodeURIComponent(`Zoë\r\noperator ${"x".repeat(500)}`);
    const init = { ...(await upload()), as: "marketing", headers: { "x-reelqueue-actor": actor } };
    expect((await json(server.fetch("/api/imports", init), 202)).sender).toBe(
      `marketing (Zoë operator ${"x".repeat(47)})`,
    );
    const headers = { cookie: await cookieOf(server, "operator", "Night shift") };
    const { paused } = await json(server.fetch("/api/providers/atlas/pause", post({}, { as: null, headers })));
    expect(paused.by).toBe("operator (Night shift)");
  });
});

describe.concurrent("sessions", () => {
  test("the cookie is same-site, hidden from scripts and without the token", async ({ open }) => {
    const server = await idle(open);
    const response = await signIn(server, { token: ` ${TOKENS.marketing}\n`, next: "/jobs?state=dead" });
    expect([response.status, response.headers.get("location")]).toEqual([303, "/jobs?state=dead"]);
    const cookie = response.headers.get("set-cookie");
    expect(cookie).toMatch(/; HttpOnly; SameSite=Lax$/);
    expect(cookie).not.toContain(TOKENS.marketing);
    const asSession = { as: null, headers: { cookie: `other=1; ${cookie.split(";")[0]}` } };
    await json(server.fetch("/api/overview", asSession));
    await problem(server.fetch("/queues", asSession), 403);

    const behindTls = { origin: "https://videos.example", "sec-fetch-site": "same-origin" };
    expect((await signIn(server, { token: TOKENS.read }, behindTls)).headers.get("set-cookie")).toContain("; Secure");
    const out = await server.fetch("/sign-out", { method: "POST", ...asSession });
    expect(out.headers.get("set-cookie")).toMatch(/^reelqueue_session=;.*Expires=Thu, 01 Jan 1970/);
  });

  test("a session ends with its time or its token, and holds only for the role that signed it", async ({ open }) => {
    const server = await idle(open);
    const withSession = (sealed) =>
      server.fetch("/api/overview", { as: null, headers: { cookie: `reelqueue_session=${sealed}` } });
    await json(withSession(sealSession(TOKENS, "operator", "")));
    await problem(withSession(sealSession(TOKENS, "operator", "", Date.now() - SESSION_MS - 1)), 401);
    await problem(withSession(sealSession({ ...TOKENS, operator: "the one before" }, "operator", "")), 401);
    await problem(withSession(sealSession({ ...TOKENS, operator: TOKENS.read }, "operator", "")), 401);
    await problem(withSession("%%%.x"), 401);
  });

  test("signing in never leads to another site", async ({ open }) => {
    const server = await idle(open);
    for (const next of ["//other.example", "/\\other.example", "https://other.example", "/\t/other.example", ""])
      expect((await signIn(server, { token: TOKENS.read, next })).headers.get("location")).toBe("/");
  });

  test("a write from another site is refused, in the API, Bull Board and the sign-in", async ({ open }) => {
    const server = await idle(open);
    const cookie = await cookieOf(server);
    const writes = [
      ["POST", "/api/providers/atlas/pause"],
      ["PUT", "/queues/api/queues/submit/pause"],
    ];
    const elsewhere = [
      { origin: "https://other.example" },
      { origin: "null" },
      { origin: "http://127.0.0.1:1" },
      { "sec-fetch-site": "cross-site" },
      { "sec-fetch-site": "same-site" },
    ];
    for (const from of elsewhere)
      for (const [method, path] of [...writes, ["POST", "/sign-in"], ["POST", "/sign-out"]])
        await problem(server.fetch(path, { method, as: null, headers: { cookie, ...from } }), 403);
    expect(await server.context.queues.get("submit").isPaused()).toBe(false);
    expect((await json(server.fetch("/api/overview"))).providers.filter(({ paused }) => paused)).toEqual([]);

    for (const [method, path] of writes)
      expect((await server.fetch(path, { method, as: null, headers: { cookie, origin: server.url } })).status).toBe(
        200,
      );
  });

  test("pages may not be framed, cached, or run a script that is not a file of this server", async ({ open }) => {
    const { headers } = await (await idle(open)).fetch("/queues");
    expect(headers.get("content-security-policy")).toMatch(/^default-src 'self';.*frame-ancestors 'none'/);
    expect(headers.get("content-security-policy")).not.toContain("script-src");
    expect([headers.get("cache-control"), headers.get("x-content-type-options")]).toEqual(["no-store", "nosniff"]);
  });
});
