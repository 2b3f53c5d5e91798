import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import type { Job, Output } from "../lifecycle/job.ts";
import type { Kind } from "../lifecycle/kinds.ts";
import { factProblems, type Inspection, inspectFrames } from "../media/inspect/review.ts";
import { timesWith } from "../media/sound/mix.ts";
import { photoSent } from "../purchase/requests.ts";
import type { Context } from "../runtime/context.ts";
import { MissingObject } from "../storage/storage.ts";

/* What review looks for in each kind's output, beyond the flaws that were noted as it was stored. */

const decoding = pLimit(availableParallelism());

export interface Inspected {
  problems: string[];
  poster?: Buffer;
}

type Inspector<K extends Kind> = (
  context: Context,
  job: Job<K>,
  output: Output,
  decodes: boolean,
) => Promise<Inspected>;

async function withFrames(context: Context, output: Output, problems: string[], how: Inspection): Promise<Inspected> {
  const inspect = (file: string) => inspectFrames(file, output, { ...how, signal: context.stopping });
  const frames = await decoding(() => context.storage.withFile(output.key, inspect));
  return { ...frames, problems: [...problems, ...frames.problems] };
}

const INSPECTORS: { [K in Kind]?: Inspector<K> } = {
  async clip(context, { spec, sources }, output, decodes) {
    const problems = factProblems(output, spec);
    if (!decodes) return { problems };
    // A paid clip must not die for want of its photo.
    const photo = await photoSent(context, spec.image, sources?.photo, spec.ratio).catch((error) =>
      error instanceof MissingObject ? undefined : Promise.reject(error),
    );
    return withFrames(context, output, problems, { rules: { black: true, frozen: true, small: true, photo } });
  },

  async video(context, { spec, sources }, output, decodes) {
    const problems = factProblems(output, { ...spec, duration: timesWith(spec.duration, sources?.voice).length });
    // A clip is judged once, by itself, so that its approval holds for what is drawn over it. A style may stand still.
    const rules = { black: !sources?.clip, frozen: false };
    return decodes ? withFrames(context, output, problems, { rules, isOurs: true }) : { problems };
  },
};

export async function inspect<K extends Kind>(
  context: Context,
  job: Job<K>,
  output: Output,
  decodes: boolean,
): Promise<Inspected> {
  const { problems = [], poster } = (await INSPECTORS[job.kind]?.(context, job, output, decodes)) ?? {};
  return { problems: [...problems, ...(output.flaws ?? [])], poster };
}
