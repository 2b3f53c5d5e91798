import type { Micros } from "../base/money.ts";
import { type Fault, RETRY_LIMITS } from "./error-classes.ts";
import { type Clip, type Clock, moveTo, type PricedRoute, type Send } from "./job.ts";
import { afterFault } from "./retry.ts";

/** What is known of a send only ever grows. */
const CERTAINTY: Record<Send["outcome"], number> = {
  pending: 0,
  unknown: 1,
  void: 2,
  refused: 2,
  accepted: 2,
  failed: 3,
};

export function neverCharged(send: Send): boolean {
  return send.outcome === "refused" || send.outcome === "void";
}

/** What the send takes from the budget. An unknown keeps its reservation. */
export function amountOf(send: Send): Micros {
  return neverCharged(send) || send.refunded ? 0 : (send.cost ?? send.amount);
}

export function lastSend(clip: Clip): Send | undefined {
  return clip.sends?.at(-1);
}

export function sendNumbered(clip: Clip, number: number | undefined): Send | undefined {
  return clip.sends?.find((send) => send.number === number);
}

export function currentSends(clip: Clip): Send[] {
  return clip.sends?.filter((send) => send.generation === clip.generation) ?? [];
}

export function nextRoute(clip: Clip): PricedRoute & { route: number } {
  // A newer plan may list fewer fallbacks than the clip has been through.
  const route = Math.min(clip.route ?? 0, clip.routes.length - 1);
  return { ...(clip.routes[route] as PricedRoute), route };
}

export function isPaidFor(clip: Clip): boolean {
  return currentSends(clip).some(
    (send) => send.outcome === "accepted" || !(neverCharged(send) || send.refunded || send.authorised),
  );
}

/** Another send of the same generation may have been charged too, and this is the one that was given up. */
export function isPossibleDuplicate(clip: Clip, send: Send): boolean {
  const charged = (other: Send) => other.generation === send.generation && !neverCharged(other) && !other.refunded;
  return charged(send) && (clip.sends ?? []).some((other) => other.number > send.number && charged(other));
}

export function patchSend(clip: Clip, number: number, fields: Partial<Send>): Clip {
  return { ...clip, sends: clip.sends?.map((send) => (send.number === number ? { ...send, ...fields } : send)) };
}

/** Adds what is new in `sends` without moving the clip. The same clip comes back when nothing is. */
export function mergeSends(clip: Clip, sends: Send[]): Clip {
  const known = new Map(clip.sends?.map((send) => [send.number, send]));
  const latest = Math.max(lastSend(clip)?.number ?? 0, sends.at(-1)?.number ?? 0);
  const worthKeeping = (send: Send) => send.number === latest || !neverCharged(send);
  let learned = false;
  for (const send of sends) {
    const old = known.get(send.number);
    // Another mark means that the ledger forgot the send which really took this number.
    if (old && old.mark !== send.mark) known.set(send.number, send);
    else if (old ? CERTAINTY[send.outcome] > CERTAINTY[old.outcome] : worthKeeping(send)) {
      known.set(send.number, { ...old, ...send });
    } else continue;
    learned = true;
  }
  if (!learned) return clip;
  const kept = [...known.values()].filter(worthKeeping).sort((a, b) => a.number - b.number);
  return { ...clip, sends: kept, attempts: Math.max(clip.attempts, ...kept.map((send) => send.attempt)) };
}

/** Records what has been learned of some sends, and moves the clip if that changes what it should do. */
export function withSends(before: Clip, sends: Send[], clock: Clock): Clip {
  const clip = mergeSends(before, sends);
  if (clip === before || clip.asset || clip.endedBy === "person") return clip;
  if (sendNumbered(clip, clip.collecting)?.outcome === "accepted") return clip;
  const last = lastSend(clip);
  // A request is on its way: its own outcome moves the clip.
  if (last?.outcome === "pending") return clip;
  const previous = lastSend(before);
  const lastChanged = last?.mark !== previous?.mark || last?.outcome !== previous?.outcome;
  const hasTask = currentSends(clip).some((send) => send.outcome === "accepted");
  return hasTask || (lastChanged && last?.generation === clip.generation) ? resumeFromSends(clip, clock) : clip;
}

/** Where a clip with no stored output goes, given its sends alone. This is what keeps it from being bought twice. */
export function resumeFromSends(before: Clip, clock: Clock): Clip {
  const sends = currentSends(before);
  const task = sends.findLast((send) => send.outcome === "accepted");
  if (task) {
    const collecting = { ...before, collecting: task.number, retries: undefined };
    return moveTo(collecting, "accepted", clock.now, { dueAt: clock.now + clock.pollMs });
  }
  const last = sends.at(-1);
  const clip = { ...before, collecting: undefined };
  if (!last) return moveTo(clip, "ready", clock.now);
  if (last.outcome === "void" || last.authorised) {
    const startsOver = last.outcome === "failed" || last.outcome === "refused";
    return moveTo({ ...clip, route: startsOver ? undefined : last.route }, "ready", clock.now);
  }
  if (last.outcome === "pending" || last.outcome === "unknown") {
    return moveTo(clip, "submitting", clock.now, { fault: last.fault, dueAt: clock.now + clock.pollMs });
  }
  const fault = last.fault as Fault;
  if (last.outcome === "refused") return afterRefusal({ ...clip, route: last.route }, fault, clock);
  // A failure that may have been charged is this generation's one charge, so only a person may try again.
  const fallback = last.refunded ? fallBack({ ...clip, route: last.route }, fault, clock) : undefined;
  return fallback ?? moveTo(clip, "dead", clock.now, { fault, stage: "poll" });
}

/** After a submit that cannot have been charged: try again, take the next route, or die. */
export function afterRefusal(clip: Clip, fault: Fault, clock: Clock): Clip {
  const next = afterFault(clip, fault, "submit", clock);
  // Only a lease comes with a slot, so without one the clip queues for its lane again.
  if (next.state === "retry_wait" && !clip.lease) return moveTo(next, "ready", clock.now, { fault });
  const providersDoing = RETRY_LIMITS[fault.class] === 0 || fault.class === "network";
  return (next.state === "dead" && providersDoing && fallBack(clip, fault, clock)) || next;
}

function fallBack(clip: Clip, fault: Fault, clock: Clock): Clip | undefined {
  const route = (clip.route ?? 0) + 1;
  if (route >= clip.routes.length) return undefined;
  return moveTo({ ...clip, route, retries: undefined }, "ready", clock.now, { fault });
}
