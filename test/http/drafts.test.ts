import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { applySettings, readFixedText, SETTINGS } from "../../src/http/console/drafts/settings.ts";
import { PlanText } from "../../src/operations/drafts/plan-text.ts";
import { parsePlan } from "../../src/plan/plan.ts";
import { catalogOf, MODELS, photoOf, planOf } from "../support/inputs.ts";
import { serveSite } from "../support/server.ts";
import { advertised, pricedPlanOf, SHOP_ENV, startShop } from "../support/shop.ts";
import { test } from "../support/site-test.ts";
import { browse, executablePath, press } from "./browser.ts";

const PHONE = { viewport: { width: 390, height: 800 }, colorScheme: "dark" as const };

async function downloaded(page, name) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name }).click()]);
  return { name: download.suggestedFilename(), bytes: await readFile(await download.path()) };
}

describe.skipIf(!executablePath)("in Chromium", () => {
  test("a marketer on a phone makes a catalog from a shop's address, with no plan", async ({ open }) => {
    const site = await open({ env: SHOP_ENV, sim: { outputSide: 216 } });
    const shop = await startShop(site);
    shop.answer = `Artikel;Modell;Betrag;Ansicht\n${[1, 2, 3].map((n) => `L${n};Lampe ${n};${n}9,90;${shop.origin}/photos/L${n}.jpg\n`).join("")}`;
    const { page, errors } = await browse(site, PHONE, "marketing");
    const fits = async () =>
      expect(await page.evaluate(() => document.documentElement.scrollWidth), page.url()).toBe(390);
    const next = async () => {
      await fits();
      await press(page, "Save and go on");
    };

    await page.getByRole("link", { name: "Make a catalog" }).click();
    await page.getByLabel("Or its address").fill(`${shop.url}?token=secret`);
    await press(page, "Read it");
    for (const [field, header] of Object.entries({ id: "Artikel", name: "Modell", price: "Betrag", image: "Ansicht" }))
      await page.selectOption(`[name="column.${field}"]`, header);
    await page.getByLabel("Catalog name").fill("Lampen");
    await page.locator("[name=currency]").fill("euro");
    await page.getByLabel("Show the price").check();
    await page.locator("[name=locales]").fill("de-DE, en-GB");
    await page.getByLabel("Where a translation is missing").selectOption("fallback");
    await next();
    await page.getByRole("alert").getByText("“Currency”: must be an ISO 4217 code").waitFor();
    await page.locator("[name=currency]").fill("EUR");
    await page.getByRole("button", { name: "Save", exact: true }).click();
    await page.getByRole("cell", { name: "€19.90" }).waitFor();
    expect(await page.content()).not.toContain("secret");

    // Short, since six previews are drawn.
    await page.getByRole("link", { name: "Plan" }).click();
    await page
      .locator("[name=yaml]")
      .fill((await page.locator("[name=yaml]").inputValue()).replace("duration: 6", "duration: 1"));
    await page.getByRole("button", { name: "Save", exact: true }).click();
    await page.getByRole("link", { name: "Style" }).click();
    await page.waitForFunction(
      () => [...document.querySelectorAll("video")].filter(({ duration }) => duration > 0).length === 6,
    );
    await page.locator("[name=style][value=minimal]").check();
    await press(page, "Save and edit its HTML");
    const editor = page.locator("[name=html]");
    const html = await editor.inputValue();
    await editor.fill(html.replace("</style>", "h1 { colour: red }</style>"));
    await page
      .locator("#frames")
      .getByText(/line \d+.*colour/)
      .waitFor();
    await editor.fill(`${html}\n<!-- mine -->`);
    await page.locator("#frames img").waitFor();
    await next();

    await page.getByLabel("Button in de-DE").fill("Kaufen");
    await page.getByLabel("Button in en-GB").fill("Buy");
    await page.getByLabel("Brand colour").fill("0a5");
    await page.setInputFiles("[name=logo_file]", join(site.dir, "photo.jpg"));
    await next();
    await page.getByText("A filmed clip").click();
    await page.getByLabel("Footage: provider").selectOption("atlas");
    await page.getByLabel("Footage: model").fill(MODELS.atlas);
    await next();
    await page.getByRole("alert").getByText("“Budget”: is required").waitFor();
    await page.getByLabel("Budget").fill("1");
    await next();

    await page.getByText("Importing would cost an estimated $1.80").waitFor();
    await page.getByText("The budget is too small: $1.00 is left").waitFor();
    await fits();
    expect((await site.service.listImports()).items).toEqual([]);
    await page.getByLabel("Fetch it again").selectOption("1d");
    await page.getByLabel("Products in the sample").fill("1");
    await press(page, "Make a sample");
    await page.getByText("2 of 6 videos complete").waitFor();
    expect(site.sim.charges).toBe(1);

    await page.getByRole("link", { name: "Lampen" }).click();
    await page.getByText("ready for feeds").first().waitFor();
    await fits();
    await page.getByText(shop.url).waitFor();
    const plan = parsePlan((await downloaded(page, "Download the plan")).bytes.toString());
    expect(plan).toMatchObject({
      budget: "1",
      brand: { color: "#00aa55", logo: "photo.jpg" },
      templates: [{ style: "own-style.html" }],
    });
    const [video] = await site.jobs({ kind: "video", state: "complete" });
    expect((await site.service.showJob(video.id)).captions.cta).toBe(
      { "de-DE": "Kaufen", "en-GB": "Buy" }[video.locale],
    );
    expect((await downloaded(page, "Download videos as zip")).name).toBe("Lampen.zip");
    expect(errors).toEqual([]);
  });

  test("a new file reuses the plan and photos, is confirmed from the server's copy, and takes a missing photo", async ({
    open,
  }) => {
    const site = await open();
    const { page } = await browse(site, { javaScriptEnabled: false });
    const plan = planOf({ footage: { prompt: "Orbit {{ product.name }} at {{ product.price }}" } });
    await site.make(2, plan);
    const file = join(site.dir, "new.csv");
    await writeFile(file, catalogOf([{ price: "24.00" }, {}, { image_url: "new/hat.jpg" }]));

    await page.goto("/catalogs/spring");
    await page.getByRole("link", { name: "New file or address…" }).click();
    await page.getByLabel("Sample").fill("2");
    await page.getByLabel("Partial").check();
    await press(page, "Dry run");
    await page.getByText("Choose the catalog's file").waitFor();
    expect([await page.getByLabel("Sample").inputValue(), await page.getByLabel("Partial").isChecked()]).toEqual([
      "2",
      true,
    ]);
    await page.getByLabel("Partial").uncheck();
    await page.setInputFiles("[name=catalog]", file);
    await press(page, "Dry run");
    await page.getByText("price €19.90 → €24.00").waitFor();
    await writeFile(file, "changed since");

    await site.make([{ sku: "LATE" }], plan, { partial: true });
    await press(page, "Import all 3 products · $0.60");
    await page.getByText("has changed since that dry run, so nothing was imported").waitFor();
    await page.getByLabel(/Undo what has come since.*newer file/).check();
    await press(page, "Import all 3 products · $0.60");
    await page.waitForURL(/imports\/i-/);
    expect((await site.settled({ id: "spring" })).counts).toEqual({ complete: 2 });

    await page.reload();
    const photo = { name: "IMG_1.jpg", mimeType: "image/jpeg", buffer: await photoOf("orange") };
    await page.getByLabel("Photo of P3").setInputFiles(photo);
    await press(page, "Add the photo…");
    await press(page, "Import all 3 products · $0.60");
    await page.waitForURL(/imports\/i-/);
    expect(await site.settled({ id: "spring" })).toMatchObject({ counts: { complete: 3 }, needs_person: false });
    expect(site.sim.charges).toBe(5);
  });
});

test("a draft of a catalog takes the file that came after it was begun, and so brings no old price back", async ({
  open,
}) => {
  const site = await open({ env: SHOP_ENV });
  const server = await serveSite(site);
  await site.make([{ price: "10.00" }], pricedPlanOf());
  const begun = await server.fetch("/imports/spring/draft", { method: "POST" });
  const draft = begun.headers.get("location").replace("/file", "");
  await site.make([{ price: "12.00" }], pricedPlanOf());

  const [, basis] = /name="basis" value="(\w+)"/.exec(await (await server.fetch(`${draft}/price`)).text());
  const confirm = () => server.fetch(`${draft}/import`, { method: "POST", body: new URLSearchParams({ basis }) });
  expect((await confirm()).headers.get("location")).toBe((await confirm()).headers.get("location"));
  await site.settled({ id: "spring" });
  expect([await advertised(site), (await site.service.listImports()).items.length]).toEqual([{ P1: "12.00" }, 3]);
});

test("the form for a catalog's next file starts with its sample, encoding and schedule, and a draft tells of a newer plan", async ({
  open,
}) => {
  const site = await open({ env: SHOP_ENV });
  const [server, shop] = [await serveSite(site), await startShop(site)];
  const html = async (path) => (await server.fetch(path)).text();
  await site.make(2, planOf(), { sample: 1, encoding: "windows-1252" });
  const form = await html("/imports/new?from=spring");
  expect(form).toMatch(/name="sample"[^>]*value="1"/);
  expect(form).toMatch(/value="windows-1252" selected/);

  const draft = (await server.fetch("/imports/spring/draft", { method: "POST" })).headers.get("location");
  shop.rows = [{ sku: "P1" }];
  await site.settled(
    await site.service.follow({ catalog: { url: shop.url }, plan: planOf({ budget: 3 }) }, { every: "1d" }),
  );
  expect(await html(draft.replace("file", "price"))).toContain("plan has been changed since this draft was begun");
  expect(await html("/imports/new?from=spring")).toMatch(/The catalog follows http.*value="1d" selected/s);
});

test("a retry buys nothing for a photo that its dry run could not fetch", async ({ open }) => {
  const site = await open({ env: SHOP_ENV });
  const shop = await startShop(site);
  await site.work();
  let failures = 2;
  shop.photo = () => (failures-- > 0 ? 404 : undefined);
  await site.make([{ image_url: `${shop.origin}/photos/P1.jpg` }]);
  await expect(site.service.retryImages("spring", { max_cost: 0 })).rejects.toThrow("None of those photos");
  await expect(site.service.retryImages("spring", { max_cost: 0 })).rejects.toThrow("would now cost $0.60");
  expect(site.sim.charges).toBe(0);
});

describe("a step's fields", () => {
  const PLAN = `catalog: c # mine
locales: [tr-TR, de-DE]
templates:
  - { name: a, duration: &d 2, captions: &c { title: Hat } }
  - { name: b, duration: *d, captions: *c }
`;
  function changed(text, step, fields) {
    const plan = PlanText.of(text);
    applySettings(plan, step, (name) => fields[name] ?? SETTINGS[name]?.read(plan) ?? readFixedText(plan, name));
    return plan.toString();
  }

  test("leave a plan that they do not change as it is", () => {
    for (const step of ["file", "style", "texts", "models"]) expect(changed(PLAN, step, {})).toBe(PLAN);
  });

  test("change only the first template, whatever it shares, and keep a text of one language alone", () => {
    const text = changed(changed(PLAN, "style", { duration: ["3"] }), "texts", { legal: ["", "inkl. MwSt."] });
    const [first, second] = parsePlan(text).templates;
    expect([first.duration, second.duration, second.captions]).toEqual([3, 2, { title: "Hat" }]);
    expect(first.variants.default.legal).toEqual({ "tr-TR": "", "de-DE": "inkl. MwSt." });
  });
});
