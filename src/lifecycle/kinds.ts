import { ID_PREFIXES } from "../plan/identity.ts";
import type { Captions, Ratio, Route, Shot, WantedVideo } from "../plan/wanted.ts";

export type VideoSpec = Omit<WantedVideo, "kind" | "id" | "catalog" | "product" | "template" | "clip">;

/** What a job of each kind is asked to make. */
export interface Specs {
  clip: Shot;
  video: VideoSpec;
}

export type Kind = keyof Specs;

export interface Recipe<K extends Kind = Kind> {
  kind: K;
  spec: Specs[K];
}

/** What people are shown of a spec. */
export interface Description {
  ratio: Ratio;
  version?: string;
  locale?: string;
  variant?: string;
  prompt?: string;
  captions?: Captions;
  /** SHA-256 of the main photo. */
  photo?: string;
}

interface KindRules<Spec> {
  idPrefix: string;
  /** Other jobs are made from it. Otherwise it is delivered, and has a public link. */
  isInput: boolean;
  describe(spec: Spec): Description;
  /** What a provider is asked for, where the kind is bought. */
  request?(spec: Spec, route: Route): Omit<Route, "provider"> & Shot;
  /** What review holds the output against. */
  outputShape(spec: Spec): Pick<Shot, "ratio" | "duration">;
  /** Its output is its input's file, untouched, so it needs no work of its own. */
  isPassThrough(spec: Spec): boolean;
}

/** All that differs between kinds of job. Other code asks this table, or whether a job has inputs or a purchase. */
export const KINDS: { [K in Kind]: KindRules<Specs[K]> } = {
  clip: {
    idPrefix: ID_PREFIXES.clip,
    isInput: true,
    describe: ({ ratio, prompt, image }) => ({ ratio, prompt, photo: image }),
    request: (shot, { model, params }) => ({ model, params, ...shot }),
    outputShape: ({ ratio, duration }) => ({ ratio, duration }),
    isPassThrough: () => false,
  },
  video: {
    idPrefix: ID_PREFIXES.video,
    isInput: false,
    describe: ({ ratio, version, locale, variant, captions, photos }) => ({
      ratio,
      version,
      locale,
      variant,
      captions,
      photo: photos?.[0],
    }),
    outputShape: ({ ratio, duration }) => ({ ratio, duration }),
    isPassThrough: ({ captions }) => !captions,
  },
};

export const KIND_NAMES = Object.keys(KINDS) as [Kind, ...Kind[]];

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

export function requestOf<K extends Kind>({ kind, spec }: Recipe<K>, route: Route) {
  const request = KINDS[kind].request?.(spec, route);
  if (!request) throw new Error(`A ${kind} is not bought.`);
  return request;
}

export function shapeOf<K extends Kind>({ kind, spec }: Recipe<K>) {
  return KINDS[kind].outputShape(spec);
}

export function isPassThrough<K extends Kind>({ kind, spec }: Recipe<K>): boolean {
  return KINDS[kind].isPassThrough(spec);
}
