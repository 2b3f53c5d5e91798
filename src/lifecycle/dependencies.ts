import { isDeepStrictEqual } from "node:util";
import { isGate } from "../plan/wanted.ts";
import { outputsWithdrawnBy } from "./decisions/decisions.ts";
import {
  type Clock,
  type Job,
  markDependentsStale,
  moveTo,
  shownOutput,
  type UsedOutput,
  type UsedOutputs,
} from "./job.ts";
import { isPassThrough } from "./kinds.ts";
import { isWanted, wasWithdrawn } from "./ownership.ts";
import { resume } from "./resume.ts";
import { isPaidFor, isRehearsed } from "./sends.ts";

/** Finds a job by its id, among those that the caller has read. */
export type JobLookup = (id: string) => Job | undefined;

/** The job's inputs that `find` knows. */
export function inputsOf(job: Job, find: JobLookup): Job[] {
  return Object.values(job.inputs ?? {}).flatMap((id) => find(id) ?? []);
}

/**
 * All that the job is made from, directly or not, each once and after its own inputs. A paid job's gates are passed
 * over: they are no part of its id, so they may change. Its videos have the same ones.
 */
export function jobsBehind(job: Job, find: JobLookup, found = new Map<string, Job>()): Job[] {
  for (const [name, id] of Object.entries(job.inputs ?? {})) {
    const input = found.has(id) || (job.purchase && isGate(name)) ? undefined : find(id);
    if (input?.inputs) jobsBehind(input, find, found);
    if (input) found.set(id, input);
  }
  return [...found.values()];
}

/** The length of the longest chain of inputs behind the job. */
export function depthOf(job: Job, find: JobLookup): number {
  return job.inputs ? 1 + Math.max(0, ...inputsOf(job, find).map((input) => depthOf(input, find))) : 0;
}

/** One input of a job, and the output of it that the job is made from. */
interface Edge {
  name: string;
  input: Job;
  has: UsedOutput | undefined;
}

/** The source that the input gives its dependents now. */
function sourceFrom(input: Job): UsedOutput | undefined {
  const output = shownOutput(input);
  if (!output) return undefined;
  const generation = input.state === "complete" ? input.generation : input.generation - 1;
  const { key, sha256, text, cues, duration } = output;
  const isRehearsal = isRehearsed(input, generation);
  return {
    generation,
    key,
    sha256,
    ...(text !== undefined && { text }),
    ...(cues && { cues }),
    ...(duration > 0 && { duration }),
    ...(isRehearsal && { rehearsal: true }),
  };
}

function offeredBy(edges: Edge[]): UsedOutputs | undefined {
  const offers = edges.map(({ name, input }) => [name, sourceFrom(input)]);
  return offers.every(([, source]) => source) ? Object.fromEntries(offers) : undefined;
}

/** After a rebuild an input is reviewed again and shows nothing, so its generation counts too. */
function isCurrent({ has, input }: Omit<Edge, "name">): boolean {
  return has !== undefined && (has.generation === input.generation || has.key === shownOutput(input)?.key);
}

/** For what was paid for, the same bytes from a new generation will do. */
function stillFits(edge: Omit<Edge, "name">): boolean {
  return isCurrent(edge) || (edge.has !== undefined && edge.has.sha256 === shownOutput(edge.input)?.sha256);
}

function wasTakenBack(edge: Edge): boolean {
  const { has, input } = edge;
  if (isCurrent(edge)) return input.state === "rejected";
  return has !== undefined && outputsWithdrawnBy(input.decisions).includes(has.sha256);
}

/** A check counts only for the output that it saw. It is marked stale in the same write as the job, so compare here. */
function hasPassed(gate: Job, edges: Edge[]): boolean {
  const subject = edges.find(({ input }) => input.id === gate.inputs?.subject)?.input;
  return gate.state === "complete" && (!subject || stillFits({ has: gate.sources?.subject, input: subject }));
}

/** The state that a job must take because something that it needs will not come. */
function endingAmong(edges: Edge[], gates: Job[]): "rejected" | "cancelled" | undefined {
  const lacking = edges.flatMap(({ input }) => (shownOutput(input) ? [] : input.state));
  if (lacking.includes("rejected")) return "rejected";
  return lacking.includes("cancelled") || gates.some(({ state }) => state === "cancelled") ? "cancelled" : undefined;
}

/** Keeps a job in step with its inputs: waiting for them, made from them, renewed by them, or ended with them. */
export function followInputs(job: Job, find: JobLookup, clock: Clock): Job {
  if (!job.inputs || (job.state === "cancelled" && job.endedBy !== "input")) return job;
  const [edges, gates]: [Edge[], Job[]] = [[], []];
  for (const [name, id] of Object.entries(job.inputs)) {
    const input = find(id);
    // The plan that asked for this check may have gone, while another still wants the job.
    if (job.purchase && isGate(name) && (!input || wasWithdrawn(input))) continue;
    if (!input) return job;
    if (isGate(name)) gates.push(input);
    else edges.push({ name, input, has: job.sources?.[name] });
  }
  if (job.hold === "sample" && edges.every(({ input }) => input.endedBy !== "person")) return job;
  const isNeeded = job.hold === "input" || isWanted(job);
  // A job that nobody wants starts no work. It may still be in a feed, so it does follow a rejection.
  if (!isNeeded && !edges.some(wasTakenBack)) return job;
  if (job.purchase && (job.output || isPaidFor(job))) return followOnceBought(job, edges, clock);
  const isMade = edges.every(isCurrent);
  if (job.endedBy === "person" && (isMade || job.purchase)) return job;

  const ending = endingAmong(edges, isMade && !job.purchase ? [] : gates) ?? (!isNeeded && "cancelled");
  if (ending && job.state === ending && !job.carried) return job;
  if (ending) return markDependentsStale(moveTo(blank(job), ending, clock.now, { endedBy: "input" }));
  const mayGo = gates.every((gate) => hasPassed(gate, edges));
  if (!job.purchase) return followForFree(job, edges, mayGo, clock);
  const next = followUntilBought(job, edges, mayGo, clock);
  return job.endedBy ? markDependentsStale(next) : next;
}

function blank(job: Job): Job {
  return { ...job, sources: undefined, stale: undefined, output: undefined, earlier: undefined, retries: undefined };
}

function followForFree(job: Job, edges: Edge[], mayGo: boolean, clock: Clock): Job {
  const [isMade, isSound, sources] = [edges.every(isCurrent), !edges.some(wasTakenBack), offeredBy(edges)];
  const waiting = () => (job.hold === "input" ? job : moveTo(blank(job), "held", clock.now, { hold: "input" }));
  if (!sources) return isMade ? job : waiting();
  if (isMade && (!isPassThrough(job) || job.state === "complete" || job.carried)) return job;
  if (!isMade && !mayGo) return job.sources && isSound ? job : waiting();
  if (isPassThrough(job))
    return moveTo({ ...blank(job), sources, output: shownOutput(edges[0]?.input as Job) }, "complete", clock.now);
  return moveTo({ ...blank(job), sources, earlier: isSound ? shownOutput(job) : undefined }, "ready", clock.now);
}

/** A paid job waits while an input is being replaced, so that it is not bought from the old output. */
function followUntilBought(job: Job, edges: Edge[], mayGo: boolean, clock: Clock): Job {
  const anew = { ...blank(job), earlier: job.earlier };
  if (!mayGo || edges.some(({ input }) => input.state !== "complete"))
    return job.hold === "input" ? job : moveTo(anew, "held", clock.now, { hold: "input" });
  return edges.every(isCurrent) ? job : moveTo({ ...anew, sources: offeredBy(edges) }, "ready", clock.now);
}

/** A changed input never causes a purchase: the job keeps its output, and is marked stale. */
function followOnceBought(before: Job, edges: Edge[], clock: Clock): Job {
  const stale = edges.every(stillFits) || before.endedBy === "person" ? undefined : offeredBy(edges);
  const job = isDeepStrictEqual(stale, before.stale) ? before : { ...before, stale };
  if (!edges.some(wasTakenBack)) return job.endedBy === "input" ? markDependentsStale(resume(job, clock)) : job;
  if (job.endedBy || !(job.output || job.earlier)) return job;
  const unshown = { ...job, earlier: undefined };
  return markDependentsStale(job.output ? moveTo(unshown, "rejected", clock.now, { endedBy: "input" }) : unshown);
}
