import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ERROR_CLASSES, RETRY_LIMITS } from "../../src/lifecycle/error-classes.ts";
import { newJob } from "../../src/lifecycle/job.ts";
import { afterFault, pollWait } from "../../src/lifecycle/retry.ts";

const clock = { now: 0, leaseMs: 30_000, pollMs: 3000, retryMs: 2000, reconcileMs: 0, pollDeadlineMs: 0 };

/** The waits between the tries of a job that meets the same fault each time, up to `most` of them. */
function waitsOf(id, fault, most = 100) {
  const waits = [];
  let job = newJob({ kind: "video", id }, 0);
  while (waits.length < most) {
    job = afterFault(job, { message: "", ...fault }, "download", clock);
    if (job.state === "dead") break;
    waits.push(job.dueAt);
  }
  return waits;
}

test.for(ERROR_CLASSES)("%s is retried as often as the manual says", (errorClass) => {
  const manual = readFileSync(new URL("../../docs/recovery.md", import.meta.url), "utf8").split("\n");
  const stated = manual
    .find((line) => line.split("|")[1]?.includes(`\`${errorClass}\``))
    .split("|")
    .at(-2)
    .trim();
  expect(waitsOf("v-1", { class: errorClass })).toHaveLength(stated === "Any number" ? 100 : Number(stated));
  expect(RETRY_LIMITS[errorClass]).toBe(stated === "Any number" ? Infinity : Number(stated));
});

test("backoff doubles up to its cap, differs between jobs, and heeds Retry-After", () => {
  const waits = waitsOf("v-1", { class: "rate_limit" }, 8);
  for (const [index, usual] of [2, 4, 8, 16, 32, 60, 60, 60].entries())
    expect(Math.abs(waits[index] / (usual * 1000) - 1)).toBeLessThanOrEqual(0.25);
  expect(waitsOf("v-2", { class: "rate_limit" }, 8)).not.toEqual(waits);
  expect(waitsOf("v-1", { class: "rate_limit", retryAfterMs: 90_000 }, 1)).toEqual([90_000]);
});

test("polls slow down as a task ages, to one a minute", () => {
  expect([0, 20_000, 100_000, 3_600_000].map((now) => pollWait(0, { ...clock, now }))).toEqual([
    3000, 3000, 12_000, 60_000,
  ]);
});

test("a job goes on at once after a crash, and waits only when crashes repeat", () => {
  expect(waitsOf("v-1", { class: "crash" }, 5).map((wait) => wait > 0)).toEqual([false, false, false, true, true]);
});
