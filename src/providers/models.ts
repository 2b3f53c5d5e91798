import { FaultError } from "../lifecycle/error-classes.ts";
import type { Ratio } from "../plan/wanted.ts";
import type { ClipRequest, ClipShape, ProviderRules } from "./contract.ts";

/** One row of a provider's table. A limit that is left out is not checked. */
export interface Model {
  imageField: string;
  promptField: string;
  durations?: readonly number[];
  /** Sends the duration as text with this ending, where a number will not do. */
  durationSuffix?: string;
  /** Left out where the output takes the photo's shape. */
  ratio?: { field: string; values: Partial<Record<Ratio, string>> };
  /** Parameters with a closed list of values. */
  choices?: Record<string, readonly unknown[]>;
  /** Sent unless `params` says otherwise. */
  defaults?: Record<string, unknown>;
  minImageSide?: number;
  maxPromptLength?: number;
}

export interface ModelTable {
  listed: Record<string, Model>;
  unlisted: Model;
  names?: ProviderRules["names"];
}

/** Values in `params` that stand for the photo and the ratio, for models with field names of their own. */
export const IMAGE = "$image";
const RATIO = "$ratio";
const RATIO_FIELDS = ["ratio", "aspect_ratio"];
const DEFAULT_MIN_IMAGE_SIDE = 300;
const DEFAULT_MAX_PROMPT_LENGTH = 2500;

export function secondsBetween(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

/** A ratio field that spells each ratio as a plan does. */
export function ratioField(field: string, ratios: Ratio[]): Model["ratio"] {
  return { field, values: Object.fromEntries(ratios.map((ratio) => [ratio, ratio])) };
}

export function rulesOf(table: ModelTable): ProviderRules {
  return {
    free: false,
    makes: ["video"],
    names: table.names,
    problems: (shape) => problems(table, shape),
    limits(name) {
      const model = modelOf(table, name);
      return {
        minImageSide: model.minImageSide ?? DEFAULT_MIN_IMAGE_SIDE,
        maxPromptLength: model.maxPromptLength ?? DEFAULT_MAX_PROMPT_LENGTH,
      };
    },
  };
}

/** Throws for a request that the model cannot make. Some providers would accept it, and fail it later. */
export function assertPossible(table: ModelTable, shape: ClipShape): void {
  const found = problems(table, shape);
  if (found.length > 0) throw new FaultError({ class: "invalid_request", message: found.join(" ") });
}

/** The model's input. `image` is the photo in the form the provider takes it. */
export function modelInput(
  table: ModelTable,
  request: Omit<ClipRequest, "image">,
  image: string,
): Record<string, unknown> {
  const model = modelOf(table, request.model);
  const params = Object.entries(request.params).map(([name, value]) => [
    name,
    value === IMAGE ? image : value === RATIO ? request.ratio : value,
  ]);
  return {
    ...model.defaults,
    duration: spellDuration(model, request.duration),
    ...(model.ratio && { [model.ratio.field]: model.ratio.values[request.ratio] }),
    ...Object.fromEntries(params),
    ...(!Object.values(request.params).includes(IMAGE) && { [model.imageField]: image }),
    [model.promptField]: request.prompt,
  };
}

function modelOf(table: ModelTable, name: string): Model {
  return (Object.hasOwn(table.listed, name) && table.listed[name]) || table.unlisted;
}

function spellDuration(model: Model, seconds: number): number | string {
  return model.durationSuffix === undefined ? seconds : `${seconds}${model.durationSuffix}`;
}

export function nameProblem({ names }: Pick<ModelTable, "names">, model: string): string | undefined {
  return !names || names.pattern.test(model)
    ? undefined
    : `${JSON.stringify(model)} is not a model name like ${names.example}.`;
}

function problems(table: ModelTable, shape: ClipShape): string[] {
  const badName = nameProblem(table, shape.model);
  if (badName) return [badName];
  const model = modelOf(table, shape.model);
  const found: string[] = [];
  if (model.durations && !model.durations.includes(shape.duration)) {
    found.push(`${shape.model} cannot make ${shape.duration} seconds; it makes ${model.durations.join(", ")}.`);
  }
  const listed = model !== table.unlisted;
  const ownRatio = !listed && model.ratio !== undefined && model.ratio.field in shape.params;
  if (model.ratio && !model.ratio.values[shape.ratio] && !ownRatio) {
    found.push(`${shape.model} cannot make ${shape.ratio}; it makes ${Object.keys(model.ratio.values).join(", ")}.`);
  }
  for (const [name, value] of Object.entries(shape.params)) {
    const problem = paramProblem({ model, listed, shape, name, value });
    if (problem) found.push(`params.${name} ${problem}.`);
  }
  return found;
}

interface Param {
  model: Model;
  listed: boolean;
  shape: ClipShape;
  name: string;
  value: unknown;
}

function paramProblem(param: Param): string | undefined {
  const { model, listed, shape, name, value } = param;
  const given = JSON.stringify(value);
  if (listed && (value === IMAGE || value === RATIO)) return `cannot be ${value}, which is for unlisted models`;
  if (["model", "prompt", model.promptField].includes(name)) return "cannot be set: it comes from the template";
  if (["image", model.imageField].includes(name) && value !== IMAGE) return "cannot be set: it is the product's photo";

  const choices = choicesOf(param);
  if (choices && !choices.includes(value)) {
    const allowed = choices.map((choice) => JSON.stringify(choice)).join(", ");
    return `cannot be ${given} for ${shape.model}; it takes ${allowed}`;
  }
  if (name === "duration" && !durationAgrees(param)) {
    return `cannot be ${given}: the template's duration, ${shape.duration}, is sent already`;
  }
  if (RATIO_FIELDS.includes(name) && !ratioAgrees(param)) {
    return `cannot be ${given} where the plan asks for ${shape.ratio}; ${listed ? "leave it out" : `write ${RATIO}`}`;
  }
  return undefined;
}

function choicesOf({ model, name }: Param): readonly unknown[] | undefined {
  return model.choices && Object.hasOwn(model.choices, name) ? model.choices[name] : undefined;
}

/** An unlisted model may need the same duration spelt another way. */
function durationAgrees({ model, listed, shape, value }: Param): boolean {
  return listed ? value === spellDuration(model, shape.duration) : Number.parseFloat(String(value)) === shape.duration;
}

function ratioAgrees(param: Param): boolean {
  const { model, listed, shape, name, value } = param;
  if (listed && !choicesOf(param)) return name === model.ratio?.field && value === model.ratio.values[shape.ratio];
  // Without a ratio field the photo is fitted first, so a model that is told to follow it makes the right shape.
  const followsPhoto = !model.ratio && (value === "auto" || value === "adaptive");
  return followsPhoto || value === RATIO || sameShape(value, shape.ratio);
}

/** Providers round pixel sizes such as 1080:1350 to their encoder's blocks. */
function sameShape(value: unknown, ratio: Ratio): boolean {
  const quotient = (text: string) => Number(text.split(":")[0]) / Number(text.split(":")[1]);
  return Math.abs(quotient(String(value)) / quotient(ratio) - 1) < 0.02;
}
