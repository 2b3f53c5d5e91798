import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { expand } from "./fixtures.ts";

test("the manual's plan gives the 12 videos and 4 clips that it says", () => {
  const manual = readFileSync(new URL("../../docs/plans.md", import.meta.url), "utf8");
  const { videos, clips } = expand(/```yaml\n(.*?)```/s.exec(manual)[1]);
  expect([videos.length, clips.length]).toEqual([12, 4]);
});
