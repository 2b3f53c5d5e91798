import { isDeepStrictEqual } from "node:util";
import { isGate } from "../plan/wanted.ts";
import { outputsWithdrawnBy } from "./decisions.ts";
import { type Clock, type Job, markDependentsStale, moveTo, type Source, type Sources, shownOutput } from "./job.ts";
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

/** Greater than that of any of its inputs. */
export function depthOf(job: Job, find: JobLookup): number {
  return job.inputs ? 1 + Math.max(0, ...inputsOf(job, find).map((input) => depthOf(input, find))) : 0;
}

/** One input of a job, and the output of it that the job is made from. */
interface Link {
  name: string;
  input: Job;
  has: Source | undefined;
}

/** The source that the input gives its dependents now. */
function sourceFrom(input: Job): Source | undefined {
  const output = shownOutput(input);
  if (!output) return undefined;
  const generation = input.state === "complete" ? input.generation : input.generation - 1;
  const { key, sha256, text, cues, duration } = output;
  const isRehearsal = isRehearsed(input, generation);
  return {
    ...{ generation, key, sha256 },
    ...(text !== undefined && { text }),
    ...(cues && { cues }),
    ...(duration > 0 && { duration }),
    ...(isRehearsal && { rehearsal: true }),
  };
}

function offeredBy(links: Link[]): Sources | undefined {
  const offers = links.map(({ name, input }) => [name, sourceFrom(input)]);
  return offers.every(([, source]) => source) ? Object.fromEntries(offers) : undefined;
}

/** After a rebuild an input is reviewed again and shows nothing, so its generation counts too. */
function isCurrent({ has, input }: Omit<Link, "name">): boolean {
  return has !== undefined && (has.generation === input.generation || has.key === shownOutput(input)?.key);
}

/** For what was paid for, the same bytes from a new generation will do. */
function stillFits(link: Omit<Link, "name">): boolean {
  return isCurrent(link) || (link.has !== undefined && link.has.sha256 === shownOutput(link.input)?.sha256);
}

function wasTakenBack(link: Link): boolean {
  const { has, input } = link;
  if (isCurrent(link)) return input.state === "rejected";
  return has !== undefined && outputsWithdrawnBy(input.decisions).includes(has.sha256);
}

/** A check counts only for the output that it saw. It learns of a newer one in the same write as the job, so too late. */
function isOpen(gate: Job, links: Link[]): boolean {
  const subject = links.find(({ input }) => input.id === gate.inputs?.subject)?.input;
  return gate.state === "complete" && (!subject || stillFits({ has: gate.sources?.subject, input: subject }));
}

/** The state that a job must take because something that it needs will not come. */
function endingAmong(links: Link[], gates: Job[]): "rejected" | "cancelled" | undefined {
  const lacking = links.flatMap(({ input }) => (shownOutput(input) ? [] : input.state));
  if (lacking.includes("rejected")) return "rejected";
  return lacking.includes("cancelled") || gates.some(({ state }) => state === "cancelled") ? "cancelled" : undefined;
}

/** Keeps a job in step with its inputs: waiting for them, made from them, renewed by them, or ended with them. */
export function followInputs(job: Job, find: JobLookup, clock: Clock): Job {
  if (!job.inputs || (job.state === "cancelled" && job.endedBy !== "input")) return job;
  const [links, gates]: [Link[], Job[]] = [[], []];
  for (const [name, id] of Object.entries(job.inputs)) {
    const input = find(id);
    // The plan that asked for this check may have gone, while another still wants the job.
    if (job.purchase && isGate(name) && (!input || wasWithdrawn(input))) continue;
    if (!input) return job;
    if (isGate(name)) gates.push(input);
    else links.push({ name, input, has: job.sources?.[name] });
  }
  if (job.hold === "sample" && links.every(({ input }) => input.endedBy !== "person")) return job;
  const isNeeded = job.hold === "input" || isWanted(job);
  // A job that nobody wants starts no work. It may still be in a feed, so it does follow a rejection.
  if (!isNeeded && !links.some(wasTakenBack)) return job;
  if (job.purchase && (job.output || isPaidFor(job))) return followOnceBought(job, links, clock);
  const isMade = links.every(isCurrent);
  if (job.endedBy === "person" && (isMade || job.purchase)) return job;

  const ending = endingAmong(links, isMade && !job.purchase ? [] : gates) ?? (!isNeeded && "cancelled");
  if (ending && job.state === ending && !job.carried) return job;
  if (ending) return markDependentsStale(moveTo(blank(job), ending, clock.now, { endedBy: "input" }));
  const mayGo = gates.every((gate) => isOpen(gate, links));
  if (!job.purchase) return followForFree(job, links, mayGo, clock);
  const next = followUntilBought(job, links, mayGo, clock);
  return job.endedBy ? markDependentsStale(next) : next;
}

function blank(job: Job): Job {
  return { ...job, sources: undefined, stale: undefined, output: undefined, earlier: undefined, retries: undefined };
}

function followForFree(job: Job, links: Link[], mayGo: boolean, clock: Clock): Job {
  const [isMade, isSound, sources] = [links.every(isCurrent), !links.some(wasTakenBack), offeredBy(links)];
  const waiting = () => (job.hold === "input" ? job : moveTo(blank(job), "held", clock.now, { hold: "input" }));
  if (!sources) return isMade ? job : waiting();
  if (isMade && (!isPassThrough(job) || job.state === "complete" || job.carried)) return job;
  if (!isMade && !mayGo) return job.sources && isSound ? job : waiting();
  if (isPassThrough(job))
    return moveTo({ ...blank(job), sources, output: shownOutput(links[0]?.input as Job) }, "complete", clock.now);
  return moveTo({ ...blank(job), sources, earlier: isSound ? shownOutput(job) : undefined }, "ready", clock.now);
}

/** Nothing is bought on top of an output that is being replaced. */
function followUntilBought(job: Job, links: Link[], mayGo: boolean, clock: Clock): Job {
  const anew = { ...blank(job), earlier: job.earlier };
  if (!mayGo || links.some(({ input }) => input.state !== "complete"))
    return job.hold === "input" ? job : moveTo(anew, "held", clock.now, { hold: "input" });
  return links.every(isCurrent) ? job : moveTo({ ...anew, sources: offeredBy(links) }, "ready", clock.now);
}

/** Nothing buys in a cascade: the job keeps what it paid for, and is only marked stale. */
function followOnceBought(before: Job, links: Link[], clock: Clock): Job {
  const stale = links.every(stillFits) || before.endedBy === "person" ? undefined : offeredBy(links);
  const job = isDeepStrictEqual(stale, before.stale) ? before : { ...before, stale };
  if (!links.some(wasTakenBack)) return job.endedBy === "input" ? markDependentsStale(resume(job, clock)) : job;
  if (job.endedBy || !(job.output || job.earlier)) return job;
  const unshown = { ...job, earlier: undefined };
  return markDependentsStale(job.output ? moveTo(unshown, "rejected", clock.now, { endedBy: "input" }) : unshown);
}
