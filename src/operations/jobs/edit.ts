import { Refusal } from "../../base/errors.ts";
import { sha256 } from "../../base/hash.ts";
import { outputKey } from "../../evidence/job-files.ts";
import type { Job, Output } from "../../lifecycle/job.ts";
import { asOrdered, priceProblemIn, printable } from "../../lifecycle/replies.ts";
import type { TextOrder } from "../../plan/wanted.ts";
import type { Context } from "../../runtime/context.ts";
import { NO_MEASURES, textFile } from "../../runtime/outputs.ts";

/** Stores a person's text as the output of the job's next generation. It counts only once a decision names it. */
export async function storeEdit({ storage }: Context, job: Job, written: string): Promise<Output> {
  const text = asOrdered(printable(written), job.spec as TextOrder);
  if (text.length === 0) throw new Refusal("The text is empty. To have none, reject the job.");
  const problem = priceProblemIn(text, job.spec as TextOrder);
  if (problem) throw new Refusal(problem);
  const bytes = textFile(text);
  const digest = sha256(bytes);
  const key = outputKey({ ...job, generation: job.generation + 1 }, digest, "txt");
  await storage.put(key, bytes);
  return { key, sha256: digest, bytes: bytes.length, ...NO_MEASURES, text };
}
