import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { describe, expect } from "vitest";
import { planOf } from "../support/inputs.ts";
import type { Site } from "../support/site.ts";
import { test } from "../support/site-test.ts";
import { browse, executablePath } from "./browser.ts";

const MANUAL = planOf({ review: { approval: "manual", decode: true } });

async function chooseFiles(page: Page, site: Site) {
  await page.getByRole("link", { name: "Import a catalog" }).click();
  for (const [field, file] of Object.entries({ catalog: "catalog.csv", plan: "plan.yaml", assets: "photo.jpg" }))
    await page.setInputFiles(`[name=${field}]`, join(site.dir, file));
}

const press = (page: Page, name: string) => page.getByRole("button", { name }).click();

describe.skipIf(!executablePath)("in Chromium", () => {
  test("an operator uploads, approves by keyboard, and redrives a dead job found in Bull Board", async ({ open }) => {
    const site = await open({ sim: { outputSide: 216 } });
    site.sim.doom("fail", { when: ({ prompt }) => prompt.includes("P2") });
    await site.write(2, MANUAL);
    const { server, page, errors } = await browse(site);
    const depth = async () =>
      (await (await server.fetch("/metrics")).text()).match(/^reelqueue_dead_letter_depth (\d+)$/m)[1];

    await chooseFiles(page, site);
    await page.getByRole("button", { name: "Import", exact: true }).click();
    // The page renews itself.
    await page.getByText("1 job failed").waitFor();
    await page.locator("main").getByRole("link", { name: "Review" }).click();

    await page.waitForFunction(() => document.querySelector<HTMLVideoElement>(".current video")?.currentTime > 0);
    await page.waitForFunction(() => document.querySelector<HTMLImageElement>(".current img").naturalWidth === 360);
    await page.keyboard.press("a");
    await page.getByText("Nothing waits for approval.").waitFor();
    const [approved] = await site.jobs({ kind: "clip", state: "complete" });
    expect((await site.service.showJob(approved.id)).timeline).toContainEqual(
      expect.objectContaining({ event: "approve", by: "operator (night shift)" }),
    );

    expect(await depth()).toBe("1");
    await page.getByRole("link", { name: "Queues" }).click();
    await page.getByRole("link", { name: "dead-letter" }).first().click();
    await page.getByRole("link", { name: "Waiting" }).first().click();
    await page.getByText("P2 · demo").first().click();
    const [job] = await Promise.all([
      page.context().waitForEvent("page"),
      page.getByRole("link", { name: "Open in the console" }).click(),
    ]);
    await job.getByRole("heading", { name: "P2 dead" }).waitFor();
    await job.getByRole("link", { name: "Redrive… $0.60" }).click();
    expect(site.sim.charges).toBe(2);
    await press(job, "Redrive 1 job · $0.60");
    await job.getByText("Redrove 1 job for $0.60.").waitFor();
    await job.getByRole("button", { name: "Approve" }).waitFor();

    expect(await depth()).toBe("0");
    expect(site.sim.charges).toBe(3);
    expect(errors).toEqual([]);
  });

  test("the review keys reject, state a new clip's cost first, and say when a decision came late", async ({ open }) => {
    const site = await open({ sim: { outputSide: 216 } });
    const { page, errors } = await browse(site);
    await site.make(4, MANUAL);
    const [first, second, third, fourth] = await site.jobs({ awaiting_approval: true });
    const now = ({ id }) => site.service.showJob(id);
    await page.goto("/review");

    await page.keyboard.press("j");
    await page.keyboard.down("x");
    await page.keyboard.down("x");
    await page.keyboard.up("x");
    await page.getByText("Rejected", { exact: true }).waitFor();

    await page.keyboard.press("g");
    await page.locator(".current").getByText("A new clip costs $0.60").waitFor();
    expect(await now(third)).toMatchObject({ state: "review", generation: 1 });
    await page.keyboard.press("Enter");
    await expect.poll(() => now(third)).toMatchObject({ state: "review", generation: 2 });
    expect(errors).toEqual([]);

    await site.service.decide({ action: "regenerate", ids: [fourth.id] });
    await expect.poll(async () => (await now(fourth)).choices).toContain("approve");
    await page.keyboard.press("a");
    await page.getByRole("alert").getByText("It has changed since you looked at it.").waitFor();

    const states = await Promise.all([first, second, fourth].map(async (job) => (await now(job)).state));
    expect(states).toEqual(["review", "rejected", "review"]);
    expect(site.sim.charges).toBe(6);
  });

  test("a page that can no longer renew itself says so, until it can", async ({ open }) => {
    const site = await open();
    const { page } = await browse(site);
    await page.clock.install();
    await page.reload();
    const warning = async () => {
      await page.clock.fastForward(5000);
      return page.getByRole("alert").textContent();
    };

    await page.context().setOffline(true);
    await expect.poll(warning).toMatch(/This page is as of .* UTC. The server does not answer./);
    await site.service.pause("atlas");
    await page.context().setOffline(false);
    await expect.poll(warning, { interval: 500 }).toBe("");
    await page.getByText("atlas is paused").waitFor();
  });

  test("on a phone without script, a dry run, a sample, its release and the export all work", async ({ open }) => {
    const site = await open();
    await site.write([{ sku: "A-very-long-SKU-".repeat(5) }, {}, {}]);
    const { page } = await browse(site, { javaScriptEnabled: false, viewport: { width: 360, height: 740 } });

    await chooseFiles(page, site);
    const [dryRun] = await Promise.all([page.context().waitForEvent("page"), press(page, "Dry run")]);
    await dryRun.getByText("Importing would cost an estimated $1.80").waitFor();
    expect((await site.service.listImports()).items).toEqual([]);
    await dryRun.close();

    await page.getByLabel("Sample").fill("1");
    await page.getByRole("button", { name: "Import", exact: true }).click();
    await page.waitForURL(/imports\/i-/);
    const [view] = (await site.service.listImports()).items;
    expect((await site.settled(view)).counts).toEqual({ complete: 1, held: 2 });
    await page.reload();
    await press(page, "Release the rest");
    await page.getByText("Released").waitFor();
    expect((await site.settled(view)).counts).toEqual({ complete: 3 });

    const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download results").click()]);
    expect((await readFile(await download.path(), "utf8")).match(/,complete,/g)).toHaveLength(3);

    const job = (await site.jobs()).find(({ product_id }) => product_id.startsWith("A-"));
    for (const path of ["/", "/jobs", `/jobs/${job.id}`, `/imports/${view.id}`, "/review?show=complete", "/spend"]) {
      await page.goto(path);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(360);
    }
  });
});
