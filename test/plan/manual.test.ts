import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { expand } from "./fixtures.ts";

test("the manual's plan gives the 12 videos and 4 clips that it says", () => {
  const manual = readFileSync(new URL("../../docs/plans.md", import.meta.url), "utf8");
  const { videos, purchases: clips } = expand(/```yaml\n(.*?)```/s.exec(manual)[1]);
  expect([videos.length, clips.length]).toEqual([12, 4]);
});

test("the manual's campaign is made for a product that will be on sale, and replaces the other template", () => {
  const manual = readFileSync(new URL("../../docs/campaigns.md", import.meta.url), "utf8");
  const sale = { price: "9.90", compare_at_price: "19.90", price_varies: false, currency: "EUR", locales: {} };
  const { videos } = expand(/```yaml\n(.*?)```/s.exec(manual)[1], {
    later: [{ ...sale, from: Date.parse("2027-11-01") }],
  });
  expect(videos.at(-1)).toMatchObject({ captions: { badge: "−50%" }, airing: { replaces: ["evergreen"] } });
});

test("the plan with models buys what the manual says", () => {
  const manual = readFileSync(new URL("../../docs/models.md", import.meta.url), "utf8");
  const { purchases } = expand(/```yaml\n(.*?)```/s.exec(manual)[1]);
  expect(
    purchases
      .map(({ kind }) => kind)
      .sort()
      .join(" "),
  ).toBe("check image speech speech text text text text");
});
