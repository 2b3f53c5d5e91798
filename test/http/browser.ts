import { type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { serveSite } from "../support/server.ts";
import type { Site } from "../support/site.ts";
import { findTool } from "../support/tools.ts";

export const executablePath = findTool("chromium");

/** The site's server, and Chromium signed in to it. `errors` collects all that pages complain of. */
export async function browse(site: Site, options: BrowserContextOptions = {}, role = "operator") {
  const server = await serveSite(site);
  const browser = await chromium.launch({ executablePath });
  site.onClose(() => browser.close());
  const context = await browser.newContext({ baseURL: server.url, ...options });
  context.setDefaultTimeout(60_000);
  const errors: string[] = [];
  context.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  context.on("weberror", (error) => errors.push(error.error().message));

  const page = await context.newPage();
  await page.goto("/sign-in");
  await page.getByLabel("Your name").fill("night shift");
  await page.getByLabel("Token").fill(server.tokens[role]);
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByRole("heading", { name: "Overview" }).waitFor();
  return { server, page, errors };
}

export const press = (page: Page, name: string) => page.getByRole("button", { name }).click();
