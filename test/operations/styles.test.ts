import { execFileSync } from "node:child_process";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import sharp from "sharp";
import { describe, expect } from "vitest";
import { createClient } from "../../src/client/index.ts";
import { readLocalFiles } from "../../src/client/local-files.ts";
import { probeVideo } from "../../src/media/inspect/probe.ts";
import { colorAt, extentOf, flat, isRed, pixelsOf } from "../media/support.ts";
import { localPlanOf, planOf } from "../support/inputs.ts";
import { serveSite } from "../support/server.ts";
import { test } from "../support/site-test.ts";
import { until } from "../support/until.ts";

const TITLE =
  '<p style="position: absolute; left: 100px; top: 100px; margin: 0; font-size: 50px">{{ captions.title }}</p>';
const planWith = (template = {}, fields = {}) =>
  localPlanOf({ template: { style: "own.html", captions: { title: "{{ product.name }}" }, ...template }, ...fields });

async function put(site, files) {
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(join(site.dir, name)), { recursive: true });
    await writeFile(join(site.dir, name), content as string);
  }
}

async function submissionOf(site, catalog, plan) {
  await site.write(catalog, plan);
  return (await readLocalFiles({ catalog: join(site.dir, "catalog.csv"), plan: join(site.dir, "plan.yaml") }))
    .submission;
}

async function checked(site, html, plan = planWith(), catalog: unknown = 1) {
  await put(site, { "own.html": html });
  return site.service.check(await submissionOf(site, catalog, plan), { offline: true });
}

describe("check", () => {
  test("names the line of each mistake, in every branch", async ({ open }) => {
    const site = await open();
    const mistakes = [
      ["p { colr: red }", "unknown property colr"],
      ["{% if duration > 9 %} p { position: sticky } {% endif %}", "unsupported value in position: sticky"],
      ["p { animation-delay: calc(2 * 1s) }", "unsupported value in animation-delay"],
      ["p { transform: rotateY(9deg) }", "unsupported value in transform"],
      ["p { color: var(--band) }", "color reads --band, which is never set"],
      ["p { width: var(--brand) }", "unsupported value in width"],
      ["p { transition: all 1s }", "unknown property transition; use an animation"],
      ["p { hyphens: auto }", "hyphens: auto is not supported"],
      ["p { animation: wobble 1s ease both }", "there is no @keyframes wobble"],
      ["@keyframes a { to { clip-path: circle(9%) } }", "clip-path cannot be animated"],
      ["@keyframes b { from { transform: scale(2) } to { transform: rotate(9deg) } }", "@keyframes b would jump"],
      [
        "@keyframes c { from { translate: 9px 0 } to { translate: 50% 0 } }",
        "@keyframes c moves between a length and a percentage",
      ],
      ['p::before { content: "✔" }', "no font has ✔"],
      ["p >> b { color: red }", "the selector p >> b cannot be read"],
      ["p:has(b) { color: red }", "the selector :has is not supported"],
      ["@media (ratio: 1/1) { p { color: red } }", "@media (ratio: 1/1) is not supported"],
      ['@import url("x.css");', "@import"],
      ['</style><p style="marign: 0">{{ captions.title }}</p>', "unknown property marign"],
    ];
    const error = await checked(site, `<style>\n${mistakes.map(([css]) => css).join("\n")}`).catch((thrown) => thrown);
    for (const [at, [, message]] of mistakes.entries())
      expect(error.message).toContain(`own.html, line ${at + 2}: ${message}`);
  });

  test("names the line of a missing file, an address, a script and an unknown variable", async ({ open }) => {
    const site = await open();
    const html = `${TITLE}\n<img src="badge.png">\n<img src="https://cdn.example/a.png?key=secret">
      <style>p { background: url(../up.png) }</style>\n<script>1</script>\n{{ product.price }}`;
    const { message } = await checked(site, html).catch((thrown) => thrown);
    for (const said of [
      "2: badge.png is missing",
      "3: https://cdn.example/a.png is an address",
      "4: ../up.png is missing. It lies outside",
      "5: <script>",
      "6: unknown variable product",
    ])
      expect(message).toContain(`own.html, line ${said}`);
    await expect(checked(site, `\n${TITLE}{% include "x" %}`)).rejects.toThrow(/line 2: .*not available/);
  });

  test("refuses a caption that is never drawn, footage that is never shown, and scenes that are too long", async ({
    open,
  }) => {
    const site = await open();
    await expect(checked(site, TITLE, planWith({ captions: { titel: "x" } }))).rejects.toThrow(
      /captions.titel: the style own.html never draws it; it draws title/,
    );
    await expect(checked(site, TITLE, planWith({ style: "story", captions: { slogan: "x" } }))).rejects.toThrow(
      /captions.slogan/,
    );
    await expect(checked(site, TITLE, planWith({ footage: { provider: "sandbox" } }))).rejects.toThrow(
      /no <section data-footage>/,
    );
    await expect(checked(site, `<section data-duration="3">${TITLE}</section>`)).rejects.toThrow(/scenes take 3 s/);
  });

  test("notes a font that is not there, and an emoji that will be dropped", async ({ open }) => {
    const site = await open();
    const { findings, planned } = await checked(
      site,
      `<style>p { font-family: Futura, serif }</style>${TITLE}`,
      planWith(),
      [{ name: "Hat 🎩" }],
    );
    expect(findings.map(({ action, reason }) => `${action}: ${reason}`)).toEqual(
      expect.arrayContaining([
        expect.stringMatching(/^note: own.html, line 1: the font Futura/),
        expect.stringMatching(/^note: No font has the emoji 🎩/),
      ]),
    );
    expect(planned.videos).toBe(1);
  });

  test.for([
    ["size", "x".repeat(300_000), /256 KiB/],
    ["elements", "{% for n in (1..3000) %}<i></i>{% endfor %}", /2,000 elements/],
    ["depth", "<div>".repeat(3000), /32 deep/],
    ["loops", "{% for a in (1..999) %}{% for b in (1..999) %}{% endfor %}{% endfor %}", /10,000 turns/],
    ["a range", "{% for a in (1..999999999) %}{% endfor %}", /past the limit/],
    [
      "a doubled text",
      '{% assign s = "xx" %}{% for a in (1..99) %}{% assign s = s | append: s %}{% endfor %}',
      /past the limit/,
    ],
    ["output", `{% for a in (1..9000) %}${"x".repeat(2000)}{% endfor %}`, /1,000,000 characters/],
    ["scenes", "{% for n in (1..200) %}<section></section>{% endfor %}", /100 scenes/],
    [
      "time",
      '{% for n in (1..900) %}<div style="position: absolute; inset: 0; background: #f001; filter: blur(90px)"></div>{% endfor %}',
      /takes more than/,
    ],
  ])("refuses a style past its limit on %s", async ([, html, reason], { open }) => {
    await expect(checked(await open(), TITLE + html)).rejects.toThrow(reason);
  });
});

test("texts that do not fit are findings, and only their videos wait for a person", async ({ open }) => {
  const site = await open();
  await site.work();
  await put(site, { "own.html": TITLE.replace("font-size", "white-space: nowrap; font-size") });
  // The last is no longer than the first, so only drawing shows that it is too wide.
  const names = ["i".repeat(30), "A hat with a name that goes on and on and on and on", "W".repeat(30)];
  const view = await site.make(
    names.map((name) => ({ name })),
    planWith(),
  );
  expect(view.findings).toEqual([
    expect.objectContaining({
      product: "P2",
      field: "title",
      action: "caption_review",
      reason: expect.stringMatching(/title of P2 is cut off/),
    }),
  ]);
  const jobs = Object.fromEntries((await site.jobs()).map((job) => [job.product_id, [job.state, job.reason]]));
  const waiting = ["needs_attention", expect.stringContaining("the title is cut off")];
  expect(jobs).toMatchObject({ P1: ["complete", null], P2: waiting, P3: waiting });
  await site.service.decide({ action: "approve", filter: { product: "P3" } });
  expect((await site.settled(view)).counts).toEqual({ complete: 2, needs_attention: 1 });
});

test("a style and its files travel to a server, and a change to either makes new videos", async ({ open }) => {
  const site = await open();
  const { url, tokens } = await serveSite(site);
  const client = createClient({ server: url, token: tokens.marketing });
  const plan = planWith({ style: "looks/own.html" }, { review: { decode: true } });
  const made = async (color) => {
    await put(site, { "looks/art/back.png": await flat(color, 1080, 1080).png().toBuffer() });
    await site.write(1, plan);
    const view = await client.wait(
      await client.submit({ catalog: join(site.dir, "catalog.csv"), plan: join(site.dir, "plan.yaml") }),
    );
    return { view, video: (await client.results(view))[0] };
  };
  await put(site, { "looks/own.html": `\ufeff<img src="art/back.png">\r\n${TITLE}` });
  const first = await made("#f00");
  const { poster } = (await site.context.ledger.read(first.video.id)).record.output;
  expect(isRed(...(colorAt(await pixelsOf(await site.context.storage.read(poster)), 500, 500) as [0, 0, 0]))).toBe(
    true,
  );
  await put(site, { "looks/own.html": `<img src="art/back.png">\n${TITLE}` });
  expect((await made("#f00")).video.id).toBe(first.video.id);
  expect((await made("#0f0")).view).toMatchObject({ diff: { changed: 1 }, counts: { complete: 1 } });
  expect((await client.listStyles()).map(({ name }) => name)).toContain("story");
  expect((await client.getStyle("sale")).html).toContain("<section");
});

test("a short clip serves a longer ad, and is the clip that a template of its own length buys", async ({ open }) => {
  const site = await open();
  await site.work();
  await site.make(1, planOf({ aspect_ratios: ["1:1"] }));
  const template = {
    duration: 5,
    style: "story",
    captions: { title: "{{ product.name }}", features: ["Warm", "{{ product.category }}"] },
  };
  await site.make(1, planOf({ aspect_ratios: ["1:1"], footage: { duration: 4 }, template }));
  const video = await site.service.showJob(
    (await site.jobs({ kind: "video" })).find(({ asset }) => asset.duration === 5).id,
  );
  expect(video).toMatchObject({ state: "complete", captions: { features: ["Warm", "Hats"] } });
  expect((await site.service.listCharges()).items).toHaveLength(1);
});

test("a renderer that dies costs its own job one attempt, and the worker goes on", async ({ open }) => {
  const site = await open();
  const worker = await site.worker();
  const view = await site.submit(2, localPlanOf());
  const childrenOf = (pid) =>
    execFileSync("ps", ["-A", "-o", "pid=,ppid="])
      .toString()
      .trim()
      .split("\n")
      .map((line) => line.trim().split(/\s+/).map(Number))
      .flatMap(([child, parent]) => (parent === pid ? child : []));
  const drawing = await until(() => childrenOf(worker.pid).find((pid) => childrenOf(pid).length > 0), Boolean);
  process.kill(drawing, "SIGSEGV");
  expect((await site.settled(view)).counts).toEqual({ complete: 2 });
  const attempts = (await Promise.all((await site.jobs()).map(({ id }) => site.service.showJob(id)))).map(
    (job) => job.attempts.length,
  );
  expect(attempts.sort()).toEqual([1, 2]);
});

test("preview shows each video through time, with footage where it will be, and films one", async ({ open }) => {
  const site = await open();
  await put(site, {
    "own.html": `<section data-footage data-duration="1">${TITLE}</section><section style="background: #f00"></section>`,
  });
  const args = await site.write(
    1,
    planWith({ duration: 2, footage: { provider: "sandbox" } }, { locales: ["en-US", "en-GB"] }),
  );
  expect(JSON.parse((await site.cli("preview", ...args, "--json")).stdout)).toMatchObject({ shown: 2, videos: 2 });
  const sheet = await pixelsOf(
    await sharp(await readFile(join(site.dir, "preview.jpg")))
      .png()
      .toBuffer(),
  );
  const { left, right } = extentOf(sheet, isRed);
  expect([left > sheet.width / 3, right > sheet.width - 40]).toEqual([true, true]);
  await site.cli("preview", ...args, "--locale", "en-GB", "--out", "small.mp4");
  expect(await probeVideo(join(site.dir, "small.mp4"))).toMatchObject({ duration: 2, width: 540, height: 540 });
});

test("a built-in style is written out, and the copy passes as a user's own", async ({ open }) => {
  const site = await open();
  expect((await site.cli("styles")).stdout).toMatch(/^editorial +Full-frame photos/m);
  expect((await site.cli("styles", "story", "--out", "own.html")).status).toBe(0);
  expect((await site.cli("styles", "story", "--out", "own.html")).stderr).toMatch(/own.html exists/);
  const { findings } = await site.service.check(await submissionOf(site, 1, planWith()));
  expect(findings).toEqual([]);
});
