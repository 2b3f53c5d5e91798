import { expect, test } from "vitest";
import {
  carryRejection,
  followSlotDecisions,
  slotDecisionsOf,
} from "../../src/lifecycle/decisions/carried-rejections.ts";
import { applyDecision, decisionAbout } from "../../src/lifecycle/decisions/decisions.ts";
import { newJob } from "../../src/lifecycle/job.ts";
import { STATES } from "../../src/lifecycle/states.ts";
import { jobCanMove } from "../../src/lifecycle/transitions.ts";
import { clock } from "./life.ts";

const SPEC = { version: "1", locale: "en-US", ratio: "1:1", variant: "a", photos: ["p"], captions: { title: "Hat" } };
const videoOf = (id: string, look: object, spec = {}) => ({
  ...newJob(
    { kind: "video", id, catalog: "spring", product: "P1", template: "t", spec: { ...SPEC, look, ...spec } },
    0,
  ),
  state: "ready",
});
const decided = (job, action, at = 1) => applyDecision(job, decisionAbout(job, { action, by: "maria" }, at), clock);
const rejectionOf = (look: object) => slotDecisionsOf([decided(videoOf("v-1", look), "reject")]);

test.for([
  ["a built-in style gets a hash", { style: "bold" }, { style: "bold", styleHash: "b" }, {}, "rejected"],
  ["a built-in style is redrawn", { style: "bold", styleHash: "a" }, { style: "bold", styleHash: "b" }, {}, "rejected"],
  ["a user edits a style", { style: "my.html", styleHash: "a" }, { style: "my.html", styleHash: "b" }, {}, "ready"],
  ["a user picks another style", { style: "bold" }, { style: "card" }, {}, "ready"],
  ["the font changes", { style: "bold", font: "a" }, { style: "bold", font: "b" }, {}, "ready"],
  ["the template's version changes", { style: "bold" }, { style: "bold" }, { version: "2" }, "ready"],
])("after a rejected video from photos, when %s", ([, before, after, spec, state]) => {
  expect(carryRejection(videoOf("v-2", after, spec), rejectionOf(before), clock).state).toBe(state);
});

test("carrying a rejection and losing it are in the table, from every state of a video", () => {
  const decisions = rejectionOf({ style: "bold" });
  const unended = STATES.filter((state) => !/held|submitting|accepted|downloading|rejected|cancelled/.test(state));
  for (const state of unended) {
    const job = { ...videoOf("v-2", { style: "bold" }), state, output: state === "ready" ? undefined : {} };
    const carrying = carryRejection(job, decisions, clock);
    expect([carrying.state, jobCanMove("followed_slot", state, "rejected")]).toEqual(["rejected", true]);
    expect(carryRejection(carrying, decisions, clock)).toBe(carrying);
    for (const uses of [undefined, [["spring", "wanted", 1]]]) {
      const freed = followSlotDecisions({ ...carrying, uses }, new Map(), clock);
      expect([freed.carried, jobCanMove("followed_slot", "rejected", freed.state)]).toEqual([undefined, true]);
    }
  }
});

test("an approval that was given before the rejection reached the video takes nothing back", () => {
  const seen = { ...videoOf("v-2", { style: "bold" }), state: "needs_attention", output: { sha256: "a" } };
  const carrying = carryRejection(seen, rejectionOf({ style: "bold" }), clock);
  expect(applyDecision(carrying, decisionAbout(seen, { action: "approve" }, 2), clock).state).toBe("rejected");
});
