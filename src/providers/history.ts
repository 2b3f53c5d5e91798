import { hashJson } from "../base/hash.ts";
import type { LostSend, TaskQuestion } from "./contract.ts";

/** How far a provider's clock may lag behind ours. */
export const CLOCK_SKEW_MS = 120_000;
/** New tasks push old ones onto later pages, so a page can repeat. This many in a row means paging is ignored. */
const MAX_REPEATED_PAGES = 5;

export interface PastTask {
  task: string;
  model: string;
  /** Epoch milliseconds, by the provider's clock. */
  at: number;
  input: Record<string, unknown>;
}

/**
 * A digest of everything that was sent, then the names of the fields it covers, so that fields which a history adds
 * are ignored. The upload's URL makes it unique; the rest keeps sends apart on a host that gives equal files one URL.
 */
export function referenceOf(model: string, input: Record<string, unknown>): string {
  const fields = Object.keys(input).sort();
  return [digest(model, input, fields), ...fields.map(encodeURIComponent)].join(":");
}

/** The earliest time at which the provider can have recorded any of these sends. */
export function earliest(sends: Pick<LostSend, "at">[]): number {
  return sends.reduce((oldest, send) => Math.min(oldest, send.at), Number.POSITIVE_INFINITY) - CLOCK_SKEW_MS;
}

/** Reads a history, newest first, as far back as the oldest send. Gives the task of each send with just one match. */
export async function matchHistory(sends: LostSend[], pages: AsyncIterable<PastTask[]>): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  if (sends.length === 0) return found;
  const past = await readBackTo(earliest(sends), pages);

  const byReference = new Map<string, PastTask[]>();
  for (const names of new Set(sends.map(({ reference }) => fieldNamesIn(reference)))) {
    for (const item of past) {
      const reference = referenceTo(item, names);
      byReference.set(reference, [...(byReference.get(reference) ?? []), item]);
    }
  }

  const claims = sends.map(({ reference, at, others }) => ({
    reference,
    tasks: (byReference.get(reference) ?? [])
      .filter((item) => item.at >= at - CLOCK_SKEW_MS && !others?.includes(item.task))
      .map(({ task }) => task),
  }));
  const claimed = claims.flatMap(({ tasks }) => tasks);
  for (const { reference, tasks } of claims) {
    const [task, another] = tasks;
    // A task that fits two sends is evidence for neither.
    if (task && !another && claimed.indexOf(task) === claimed.lastIndexOf(task)) found.set(reference, task);
  }
  return found;
}

/** A provider may show a photo under another URL than it was sent with, so only another prompt proves a difference. */
export function compareRequest(shown: Pick<PastTask, "model" | "input">, { prompt, references }: TaskQuestion) {
  if (references.some((reference) => reference === referenceTo(shown, fieldNamesIn(reference)))) return "same";
  const asked = shown.input.prompt ?? shown.input.text;
  const hasOtherPrompt = typeof asked === "string" && asked.trim() !== prompt.trim();
  return hasOtherPrompt ? "different" : undefined;
}

export async function compareInHistory(question: TaskQuestion, pages: AsyncIterable<PastTask[]>) {
  const past = await readBackTo(earliest([{ at: question.since }]), pages);
  const shown = past.find(({ task }) => task === question.task);
  return shown && compareRequest(shown, question);
}

function fieldNamesIn(reference: string): string {
  return reference.slice(reference.indexOf(":") + 1);
}

function referenceTo({ model, input }: Pick<PastTask, "model" | "input">, fieldNames: string): string {
  return `${digest(model, input, fieldNames.split(":").map(decodeURIComponent))}:${fieldNames}`;
}

async function readBackTo(since: number, pages: AsyncIterable<PastTask[]>): Promise<PastTask[]> {
  const seen = new Map<string, PastTask>();
  let repeated = 0;
  for await (const page of pages) {
    const before = seen.size;
    for (const item of page) seen.set(item.task, item);
    repeated = seen.size === before ? repeated + 1 : 0;
    if (repeated === MAX_REPEATED_PAGES || (page.at(-1)?.at ?? since) < since) break;
  }
  return [...seen.values()];
}

function digest(model: string, input: Record<string, unknown>, fields: string[]): string {
  // A history may give back 5 as "5".
  const values = fields.map((field) => input[field]).map((value) => (typeof value === "object" ? value : `${value}`));
  return hashJson([model, values]);
}
