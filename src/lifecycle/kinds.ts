import { ID_PREFIXES } from "../plan/identity.ts";
import { finishedCaptions, finishedPrompt } from "../plan/texts/late.ts";
import type { Captions, Orders, Ratio, WantedVideo, Written } from "../plan/wanted.ts";

export type VideoSpec = Omit<WantedVideo, "kind" | "id" | "catalog" | "product" | "template" | "inputs">;

/** What a job of each kind is asked to make. */
export interface Specs extends Orders {
  video: VideoSpec;
}

export type Kind = keyof Specs;

export interface Recipe<K extends Kind = Kind> {
  kind: K;
  spec: Specs[K];
}

/** What a provider must be able to make. */
export type Capability = "video" | "text" | "image" | "speech";

/** What people are shown of a spec. */
export interface Description {
  ratio?: Ratio;
  version?: string;
  locale?: string;
  variant?: string;
  /** SHA-256 of the main photo. */
  photo?: string;
}

interface KindRules<Spec> {
  idPrefix: string;
  /** What people call one. */
  noun: string;
  /** Other jobs are made from it, and it is bought. Otherwise it is drawn and delivered, and has a public link. */
  isInput: boolean;
  capability?: Capability;
  /** Its output is a verdict on its input. That is no use for another output, and needs no approval. */
  isVerdict?: true;
  /** It is what a plan's `footage` buys, so the plan's own `unknown_submit` applies to it. */
  isFootage?: true;
  /** A person may write its output. */
  isEditable?: true;
  describe(spec: Spec): Description;
  /** What a provider is told. Without `written`, a draft. */
  prompt?(spec: Spec, written: Written | undefined): string;
  captions?(spec: Spec, written: Written | undefined): Captions | undefined;
}

const prompt = (spec: Orders["image" | "clip" | "speech"], written: Written | undefined) =>
  written ? finishedPrompt(spec, written) : spec.prompt;

/**
 * What differs between kinds of job. Other code asks this table, or whether a job has inputs or a purchase. What needs
 * files or the network has tables of its own: purchase/requests.ts, runtime/outputs.ts and steps/inspections.ts.
 */
export const KINDS: { [K in Kind]: KindRules<Specs[K]> } = {
  clip: {
    idPrefix: ID_PREFIXES.clip,
    noun: "clip",
    isInput: true,
    capability: "video",
    isFootage: true,
    prompt,
    describe: ({ ratio, image }) => ({ ratio, photo: image }),
  },
  video: {
    idPrefix: ID_PREFIXES.video,
    noun: "video",
    isInput: false,
    describe: ({ ratio, version, locale, variant, photos }) => ({
      ratio,
      version,
      locale,
      variant,
      photo: photos?.[0],
    }),
    captions: (spec, written) => (written ? finishedCaptions(spec, written) : spec.captions),
  },
  text: {
    idPrefix: ID_PREFIXES.text,
    noun: "text",
    isInput: true,
    capability: "text",
    isEditable: true,
    describe: ({ locale }) => ({ locale }),
    prompt: (spec) => spec.prompt,
  },
  image: {
    idPrefix: ID_PREFIXES.image,
    noun: "photo",
    isInput: true,
    capability: "image",
    prompt,
    describe: ({ image }) => ({ photo: image }),
  },
  speech: {
    idPrefix: ID_PREFIXES.speech,
    noun: "voice",
    isInput: true,
    capability: "speech",
    prompt,
    describe: ({ locale }) => ({ locale }),
  },
  check: {
    idPrefix: ID_PREFIXES.check,
    noun: "check",
    isInput: true,
    capability: "text",
    isVerdict: true,
    describe: ({ image }) => ({ photo: image }),
  },
};

export const KIND_NAMES = Object.keys(KINDS) as [Kind, ...Kind[]];
export const PAID_KINDS = KIND_NAMES.filter((kind) => KINDS[kind].isInput) as [keyof Orders, ...(keyof Orders)[]];

export function kindOfId(text: string): Kind | undefined {
  return KIND_NAMES.find((kind) => new RegExp(`^${KINDS[kind].idPrefix}[0-9a-f]+$`).test(text));
}

export function isJobId(text: string): boolean {
  return kindOfId(text) !== undefined;
}

/** Every id of the kind sorts between these two, and no other id does. */
export function idRangeOf(kind: Kind): [after: string, before: string] {
  const { idPrefix } = KINDS[kind];
  return [idPrefix, `${idPrefix}g`];
}

export function describe<K extends Kind>({ kind, spec }: Recipe<K>): Description {
  return KINDS[kind].describe(spec);
}

/** A job with the outputs that it is made from, once it has them. */
type Sourced<K extends Kind> = Recipe<K> & { sources?: Record<string, { text?: string | string[] }> };

function writtenFor({ sources }: Sourced<Kind>): Written | undefined {
  const texts = Object.entries(sources ?? {}).flatMap(([name, { text }]) => (text === undefined ? [] : [[name, text]]));
  return sources && Object.fromEntries(texts);
}

/** These two throw `BadRow` where the plan's Liquid cannot work with what a model wrote. */
export function promptOf<K extends Kind>(job: Sourced<K>): string | undefined {
  return KINDS[job.kind].prompt?.(job.spec, writtenFor(job));
}

export function captionsOf<K extends Kind>(job: Sourced<K>): Captions | undefined {
  return KINDS[job.kind].captions?.(job.spec, writtenFor(job));
}

/** Its output is its clip's file, untouched, so it needs no work of its own. */
export function isPassThrough({ kind, spec }: Recipe): boolean {
  return !KINDS[kind].isInput && !(spec as VideoSpec).captions;
}
