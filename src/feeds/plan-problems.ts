import type { Plan, Template } from "../plan/plan.ts";
import { breaches, type Known } from "./platform-rules.ts";

const AUDIO_PARAMS = ["generate_audio", "audio", "sound"];

/** Which videos of the plan the platforms that it names would refuse, as far as that is known before they are made. */
export function planProblems(plan: Plan): string[] {
  const problems = plan.platforms.flatMap((platform) =>
    plan.templates.flatMap((template) =>
      plan.aspect_ratios
        .flatMap((ratio) => breaches(platform, { ratio, duration: template.duration, ...askedOfProvider(template) }))
        .map((breach) => `Template ${template.name}: ${breach}.`),
    ),
  );
  return [...new Set(problems)];
}

/** Without captions the clip is the video, so its size and sound are what `params` ask for. */
function askedOfProvider({ footage, captions }: Template): Pick<Known, "shortSide" | "hasAudio"> {
  if (!footage || captions) return {};
  const { params } = footage;
  const lines = /^(\d+)p$/i.exec(String(params.resolution))?.[1];
  const silent = AUDIO_PARAMS.some((name) => params[name] === false || params[name] === "off");
  return { shortSide: lines ? Number(lines) : undefined, hasAudio: silent ? false : undefined };
}
