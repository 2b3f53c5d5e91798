import fc from "fast-check";
import { choicesFor } from "../../src/lifecycle/decisions/choices.ts";
import { applyDecision, decisionAbout } from "../../src/lifecycle/decisions/decisions.ts";
import { moveTo, newJob } from "../../src/lifecycle/job.ts";
import { stageOf } from "../../src/lifecycle/next-action.ts";
import { afterPassing, withManifest } from "../../src/lifecycle/restore.ts";
import { releaseHold, withSends } from "../../src/lifecycle/resume.ts";
import { afterFault } from "../../src/lifecycle/retry.ts";
import { collectedSend, isUnconfirmed, lastSend, mergeSends, nextRoute, sendsOf } from "../../src/lifecycle/sends.ts";

export const clock = { now: 0, leaseMs: 30_000, pollMs: 3000, retryMs: 2000, reconcileMs: 0, pollDeadlineMs: 0 };

const ROUTES = ["first", "fallback"].map((model) => ({ provider: "atlas", model, amount: 600_000, basis: "assumed" }));

export const newClip = () => releaseHold(newJob({ kind: "clip", id: "c-1", purchase: { routes: ROUTES } }, 0), clock);

const fault = (errorClass) => ({ class: errorClass, message: "" });
const pick = (list, roll) => list[roll % list.length];

/** Each turn says whether a person acts if one can, and holds the roll that picks what happens. */
export const turns = fc.array(fc.record({ byPerson: fc.constantFrom(false, false, false, true), roll: fc.nat(999) }), {
  maxLength: 60,
  size: "max",
});

/** The changes of one clip under the pure lifecycle, with the evidence that storage would hold after each. */
export function lifeOf(played) {
  const changes = [];
  let [job, evidence] = [newClip(), { sends: [], manifests: [], decisions: [] }];
  for (const { byPerson, roll } of played) {
    const change = (!byPerson && work(job, roll)) || decide(job, roll) || work(job, roll);
    if (!change) continue;
    const { event, to, ...added } = change;
    evidence = Object.fromEntries(
      Object.entries(evidence).map(([name, had]) => [name, [...had, ...(added[name] ?? [])]]),
    );
    changes.push({ event, from: job, to, evidence });
    job = to;
  }
  return changes;
}

export function decisionOf(job, action) {
  const struck = sendsOf(job).flatMap((send) => (isUnconfirmed(send) ? send.number : []));
  const task = action === "attach" ? `named-${job.lastDecision}` : undefined;
  return decisionAbout(job, { action, by: "tester", task, struck }, 0);
}

function decide(job, roll) {
  const action = pick(choicesFor(job), roll);
  const decision = action && decisionOf(job, action);
  return action && { event: action, to: applyDecision(job, decision, clock), decisions: [decision] };
}

function work(job, roll) {
  const report = (event, send) => ({ event, to: withSends(job, [send], clock), sends: [send] });
  if (job.state === "leased") return reserve(job);
  if (job.state === "submitting") {
    const send = lastSend(job);
    const accepted = { ...send, outcome: "accepted", task: `task-${send.number}`, fault: undefined };
    if (send.outcome === "unknown") {
      const left = { event: "not_found", to: moveTo(job, "needs_attention", 0, { fault: send.fault }) };
      return roll % 3 ? left : report("found_in_history", accepted);
    }
    const refused = (errorClass) => ({ ...send, outcome: "refused", fault: fault(errorClass) });
    const unknown = { ...send, outcome: "unknown", fault: fault("unknown_submit") };
    const reply = pick([accepted, accepted, unknown, unknown, refused("rate_limit"), refused("moderation")], roll);
    return report(reply.outcome, reply);
  }
  switch (stageOf(job)) {
    case "submit":
      return { event: "leased", to: moveTo(job, "leased", 0, { lease: { token: "token", worker: "worker" } }) };
    case "poll": {
      const failed = {
        ...collectedSend(job),
        outcome: "failed",
        fault: fault("provider_failed"),
        refunded: roll < 600,
      };
      if (roll % 5 === 0) return { event: "failed", to: afterFault(job, fault("poll_deadline"), "poll", clock) };
      return roll % 5 === 1 ? report("task_failed", failed) : { event: "finished", to: moveTo(job, "downloading", 0) };
    }
    case "download": {
      const { number, task } = collectedSend(job);
      const manifest = {
        generation: job.generation,
        attempt: 0,
        send: number,
        task,
        output: { key: task, sha256: task },
      };
      return { event: "stored", to: withManifest(job, manifest, clock), manifests: [manifest] };
    }
    case "review":
      return roll % 4
        ? { event: "passed", to: afterPassing(job, roll % 2 === 0, clock) }
        : { event: "broke_rule", to: moveTo(job, "needs_attention", 0, { fault: fault("review") }) };
    default:
      return undefined;
  }
}

/** It does not ask `maySend`, so that a property can check that the lifecycle alone never gets here too early. */
function reserve(job) {
  const number = (lastSend(job)?.number ?? 0) + 1;
  const send = {
    ...nextRoute(job),
    number,
    generation: job.generation,
    attempt: 0,
    nonce: `${number}`,
    outcome: "pending",
  };
  return {
    event: "submitting",
    to: moveTo(mergeSends(job, [send]), "submitting", 0, { lease: job.lease }),
    sends: [{ ...send, outcome: "unknown", fault: fault("unknown_submit") }],
  };
}
