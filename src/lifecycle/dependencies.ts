import { outputWithdrawnBy } from "./decisions.ts";
import { type Clock, type Job, moveTo, type Sources, shownOutput } from "./job.ts";
import { isPassThrough } from "./kinds.ts";
import { isWanted } from "./ownership.ts";

/** Finds a job by its id, among those that the caller has read. */
export type JobLookup = (id: string) => Job | undefined;

/** The job's inputs that `find` knows. */
export function inputsOf(job: Job, find: JobLookup): Job[] {
  return Object.values(job.inputs ?? {}).flatMap((id) => find(id) ?? []);
}

/** The source that the input gives its dependents now. */
function sourceFrom(input: Job): Sources[string] | undefined {
  const output = shownOutput(input);
  const generation = input.state === "complete" ? input.generation : input.generation - 1;
  return output && { generation, key: output.key, sha256: output.sha256 };
}

/** After a rebuild an input is reviewed again and shows nothing, so its generation counts too. */
function isMadeFrom(source: Sources[string] | undefined, input: Job): boolean {
  return source !== undefined && (source.generation === input.generation || source.key === shownOutput(input)?.key);
}

function wasTakenBack(source: Sources[string] | undefined, input: Job): boolean {
  if (isMadeFrom(source, input)) return input.state === "rejected";
  return source !== undefined && (input.decisions ?? []).some((one) => outputWithdrawnBy(one) === source.sha256);
}

/** Keeps a job in step with its inputs: waiting for them, made from them, renewed by them, or ended with them. */
export function followInputs(job: Job, find: JobLookup, clock: Clock): Job {
  const links = Object.entries(job.inputs ?? {}).flatMap(([name, id]) => {
    const input = find(id);
    return input ? { name, input, has: job.sources?.[name], offered: sourceFrom(input) } : [];
  });
  if (links.length === 0 || (job.state === "cancelled" && job.endedBy !== "input")) return job;
  if (job.hold === "sample" && links.every(({ input }) => input.endedBy !== "person")) return job;
  const isNeeded = job.hold === "input" || isWanted(job);
  // A job that nobody wants starts no work. It may still be in a feed, so it does follow a rejection.
  if (!isNeeded && !links.some(({ has, input }) => wasTakenBack(has, input))) return job;
  const isCurrent = links.every(({ has, input }) => isMadeFrom(has, input));
  if (isCurrent && job.endedBy === "person") return job;

  const blank = { ...job, sources: undefined, output: undefined, earlier: undefined, retries: undefined };
  const lacking = links.filter(({ offered }) => !offered).map(({ input }) => input.state);
  const ending = lacking.find((state) => state === "rejected" || state === "cancelled") ?? (!isNeeded && "cancelled");
  if (ending)
    return job.state === ending && !job.carried ? job : moveTo(blank, ending, clock.now, { endedBy: "input" });
  if (lacking.length > 0)
    return job.hold === "input" || isCurrent ? job : moveTo(blank, "held", clock.now, { hold: "input" });

  if (isCurrent && (!isPassThrough(job) || job.state === "complete" || job.carried)) return job;
  const sources = Object.fromEntries(links.map(({ name, offered }) => [name, offered])) as Sources;
  if (isPassThrough(job))
    return moveTo({ ...blank, sources, output: shownOutput(links[0]?.input as Job) }, "complete", clock.now);
  const isSound = !links.some(({ has, input }) => wasTakenBack(has, input));
  return moveTo({ ...blank, sources, earlier: isSound ? shownOutput(job) : undefined }, "ready", clock.now);
}
