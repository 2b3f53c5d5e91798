import fc from "fast-check";
import { expect, test } from "vitest";
import { costOf } from "../../src/lifecycle/decisions/advice.ts";
import { choicesFor } from "../../src/lifecycle/decisions/choices.ts";
import { applyDecision } from "../../src/lifecycle/decisions/decisions.ts";
import { followInputs } from "../../src/lifecycle/dependencies.ts";
import { ACTIONS, newJob, patchPurchase, shownOutput } from "../../src/lifecycle/job.ts";
import { afterLosingFiles } from "../../src/lifecycle/lost-files.ts";
import { stageOf } from "../../src/lifecycle/next-action.ts";
import { adopt, withdraw, withUse } from "../../src/lifecycle/ownership.ts";
import { restore } from "../../src/lifecycle/restore.ts";
import { releaseHold, resumeFromSends } from "../../src/lifecycle/resume.ts";
import { afterFaultInPlace } from "../../src/lifecycle/retry.ts";
import { amountOf, isCharge, mergeSends, sendsOf } from "../../src/lifecycle/sends.ts";
import { jobCanMove } from "../../src/lifecycle/transitions.ts";
import { maySend } from "../../src/purchase/may-send.ts";
import { clock, decisionOf, lifeOf, newClip, turns } from "./life.ts";

const options = { seed: Number(process.env.MODEL_SEED ?? 1), numRuns: Number(process.env.MODEL_RUNS ?? 300) };
const lives = turns.map(lifeOf).filter((life) => life.length > 0);
const forEachChange = (check) =>
  fc.assert(
    fc.property(lives, (life) => life.forEach(check)),
    options,
  );

test("the generated lives meet every decision about a clip", () => {
  const events = fc.sample(lives, options).flatMap((life) => life.map(({ event }) => event));
  expect([...new Set(events)]).toEqual(expect.arrayContaining(ACTIONS.filter((action) => action !== "edit")));
});

test("every move is in the table, under its own event", () => {
  forEachChange(({ event, from, to }) => {
    expect(jobCanMove(event, from.state, to.state), `${event}: ${from.state} to ${to.state}`).toBe(true);
  });
});

test("whatever an import, a fault or a loss does to a job, in any state, is in the table", () => {
  const fault = { class: "internal", message: "" };
  forEachChange(({ to: clip }) => {
    const job = { ...clip, catalog: "spring" };
    const adopted = (from, use) => adopt(withUse(from, "spring", use, 1), job, clock);
    const withdrawn = withdraw(job, "superseded", [], clock);
    const files = new Set([job.output?.key, job.earlier?.key]);
    const moves = [
      ["wanted_again", job, adopted(job, "wanted")],
      ["wanted_again", job, adopted(job, "sample")],
      ["wanted_again", withdrawn, adopted(withdrawn, "wanted")],
      ["withdrawn", job, withdrawn],
      ["output_lost", job, afterLosingFiles(job, files, clock)],
      ["failed", job, afterFaultInPlace({ ...job, retries: { internal: 9 } }, fault, "review", clock)],
    ];
    for (const [event, from, to] of moves)
      expect(jobCanMove(event, from.state, to.state), `${event}: ${from.state} to ${to.state}`).toBe(true);
  });
});

test("a decision that arrives after the job has moved on is in the table too", () => {
  const fault = { class: "internal", message: "" };
  forEachChange(({ to: seen }, index, life) => {
    const later = life.slice(index).flatMap(({ to }) => (to.lastDecision === seen.lastDecision ? to : []));
    const reached = later.flatMap((job) => [
      job,
      withdraw(job, { id: "old" }, new Map(), [], clock),
      afterLosingFiles(job, new Set([job.output?.key]), new Map(), clock),
      afterFaultInPlace({ ...job, retries: { internal: 9 } }, fault, "review", clock),
    ]);
    for (const action of choicesFor(seen)) {
      const decision = decisionOf(seen, action);
      for (const job of reached) {
        const { state } = applyDecision(job, decision, clock);
        expect(jobCanMove(action, job.state, state), `${action}: ${job.state} to ${state}`).toBe(true);
      }
    }
  });
});

test("a job is due to be bought only while maySend holds", () => {
  forEachChange(({ to }) => expect(stageOf(to) !== "submit" || maySend(to)).toBe(true));
});

test("a choice that is offered has an effect, and states a cost just when it buys", () => {
  forEachChange(({ event, from, to }) => {
    if (!ACTIONS.includes(event)) return;
    expect(to.decisions.at(-1).effect, event).not.toBe("none");
    expect(costOf(from, event) > 0, event).toBe(stageOf(to) === "submit" && stageOf(from) !== "submit");
  });
});

test("a finished output stays shown until a person takes it back or another is finished", () => {
  forEachChange(({ event, from, to }) => {
    if (!shownOutput(from) || to.state === "complete" || event === "detach") return;
    expect(shownOutput(to)).toEqual(event === "reject" ? undefined : shownOutput(from));
  });
});

test("a job made from storage, or from any older copy of itself, has the same generation and charges", () => {
  const charges = (job) =>
    sendsOf(job).flatMap((send) => (isCharge(send) ? [[send.number, send.task, amountOf(send)]] : []));
  const property = fc.property(lives, fc.nat(), (life, back) => {
    // A send that is on its way reads as unknown, so the life is cut where none is.
    const told = life.slice(0, life.findLastIndex(({ to }) => to.state !== "submitting") + 1);
    fc.pre(told.length > 0);
    const { to: live, evidence } = told.at(-1);
    for (const copy of [newClip(), told[back % told.length].to]) {
      const restored = restore(copy, evidence, clock);
      expect([restored.generation, charges(restored)]).toEqual([live.generation, charges(live)]);
      if (stageOf(restored) === "submit") expect(maySend(restored) && live.endedBy !== "person").toBe(true);
      expect(restore(restored, evidence, clock)).toBe(restored);
    }
  });
  fc.assert(property, options);
});

test("reports about sends give the same outcomes in any order", () => {
  const withoutAttach = lives.filter((life) => !life.some(({ event }) => event === "attach"));
  const reports = withoutAttach.map((life) => life.at(-1).evidence.sends);
  const orders = reports.chain((sends) =>
    fc.tuple(fc.constant(sends), fc.shuffledSubarray(sends, { minLength: sends.length })),
  );
  const outcomes = (sends) =>
    sendsOf(mergeSends(newClip(), sends)).map(({ number, outcome, task }) => [number, outcome, task]);
  fc.assert(
    fc.property(orders, ([sends, shuffled]) => void expect(outcomes(shuffled)).toEqual(outcomes(sends))),
    options,
  );
});

test("a video that is its clip's file shows what the clip shows, whichever changes it missed", () => {
  const seed = { kind: "video", id: "v-1", spec: {}, inputs: { clip: "c-1" } };
  const property = fc.property(lives, fc.infiniteStream(fc.boolean()), (life, misses) => {
    let video = releaseHold({ ...newJob(seed, 0), uses: [["spring", "wanted", 1]] }, clock);
    for (const { to: clip } of life.filter(() => !misses.next().value)) {
      const next = followInputs(video, () => clip, clock);
      expect(jobCanMove("followed_input", video.state, next.state)).toBe(true);
      expect(shownOutput(next)).toEqual(shownOutput(clip));
      video = next;
    }
  });
  fc.assert(property, options);
});

test("a cancel that waits for a send is never followed by another, even if that send turns out not to exist", () => {
  forEachChange(({ to: job }) => {
    if (!job.purchase.cancelWanted || job.state !== "submitting") return;
    const withoutIt = patchPurchase(job, { sends: sendsOf(job).slice(0, -1) });
    expect(stageOf(resumeFromSends(withoutIt, clock))).not.toBe("submit");
  });
});
