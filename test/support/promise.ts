import { createHash } from "node:crypto";
import { expect } from "vitest";
import type { Site } from "./site.ts";

/** How often the provider was paid for each prompt. The test plans give each clip a prompt of its own. */
export function chargesByPrompt({ sim }: Pick<Site, "sim">): Map<string, number> {
  const charges = new Map<string, number>();
  for (const { prompt } of sim.tasks) charges.set(prompt, (charges.get(prompt) ?? 0) + 1);
  return charges;
}

/** The complete clips whose stored bytes are not those of a task that was made from their own prompt. */
export async function swappedClips(site: Pick<Site, "sim" | "jobs" | "context">): Promise<string[]> {
  const { ledger, storage } = site.context;
  const promptOfOutput = new Map(site.sim.tasks.map((task) => [task.outputSha256, task.prompt]));
  const ids = (await site.jobs({ kind: "clip", state: "complete" })).map(({ id }) => id);
  const swapped = [];
  for (const { record: clip } of (await ledger.readMany(ids)).values()) {
    const sha256 = createHash("sha256")
      .update((await storage.read(clip.output.key)) ?? "")
      .digest("hex");
    if (promptOfOutput.get(sha256) !== clip.spec.prompt) swapped.push(clip.id);
  }
  return swapped;
}

export async function expectCleanAudit({ service }: Pick<Site, "service">) {
  expect((await service.audit()).mismatches).toEqual([]);
}

/** Every clip is complete, was paid for once and holds its own task's bytes, and the books agree. */
export async function expectEachPaidOnce(site: Site, clips: number) {
  expect([...chargesByPrompt(site).values()]).toEqual(Array(clips).fill(1));
  expect((await site.service.overview()).clips).toEqual({ complete: clips });
  expect(await swappedClips(site)).toEqual([]);
  expect((await site.service.spendTotals()).total).toBeCloseTo(clips * site.sim.options.price);
  await expectCleanAudit(site);
}
