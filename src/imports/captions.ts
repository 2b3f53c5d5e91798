import { messageOf } from "../base/errors.ts";
import { oncePerKey } from "../base/memoize.ts";
import { findingOn, note } from "../catalog/findings.ts";
import type { Finding, Product } from "../catalog/product.ts";
import { type BlobReader, designOf } from "../evidence/designs.ts";
import type { CaptionChecker, Setup, Snapshot } from "../evidence/import-files.ts";
import { type CaptionProblem, measureCaptions, scriptOf } from "../media/render/render.ts";
import { type Design, fontsOf } from "../media/styles/style.ts";
import { type Coverage, coverageOf } from "../media/text/coverage.ts";
import { type AssetHashes, lookOf } from "../plan/brand.ts";
import { purchasesBehind } from "../plan/expansion/purchases.ts";
import type { WantedVideo } from "../plan/wanted.ts";

/** Where a style fails every product, a few say as much as all. */
const MOST_FAILURES = 50;
const MORE_MAY_FAIL = `Texts are no longer measured here after ${MOST_FAILURES} videos have failed. Each video still is, when it is drawn.`;

interface Candidate {
  snapshot: Snapshot;
  video: WantedVideo;
  length: number;
}

/** Calls `visit` with the length of each caption, of its longest word and of its list. */
function eachLength({ captions = {} }: WantedVideo, visit: (measure: string, length: number) => void): void {
  for (const [name, value] of Object.entries(captions)) {
    const text = typeof value === "string" ? value : value.join(" ");
    visit(`${name} text`, text.length);
    visit(
      `${name} word`,
      text.split(" ").reduce((longest, word) => Math.max(longest, word.length), 0),
    );
    if (typeof value !== "string") visit(`${name} items`, value.length);
  }
}

/** Stands for the letters that a model will write in the locale. */
const languageName = oncePerKey((locale) => new Intl.DisplayNames(locale, { type: "language" }).of(locale) ?? "");

function glyphFindings(
  product: Product,
  { locale, captions, late, inputs }: WantedVideo,
  coverage: Coverage,
): Finding[] {
  const all = { ...captions, ...((late || inputs?.voice) && { locale: languageName(locale) }) };
  return Object.entries(all).flatMap(([field, texts]) =>
    [texts].flat().flatMap((value) => {
      const missing = coverage.missing(value);
      if (missing.length === 0) return [];
      const letters = coverage.missing(coverage.withoutMissingEmoji(value));
      const shown = (letters.length > 0 ? letters : missing).slice(0, 10).join(" ");
      if (letters.length === 0)
        return findingOn(product, {
          field,
          value,
          reason: `No font has the emoji ${shown}, so it is left out.`,
          action: "note",
        });
      const reason = `The font lacks ${shown}. Change the text, or give brand.font a font that has it.`;
      return findingOn(product, { field, value, reason, action: "skip_locale", locale });
    }),
  );
}

export function captionFindings(product: Product, video: WantedVideo, problems: CaptionProblem[]): Finding[] {
  const { template, locale, ratio, captions } = video;
  return problems.map(({ caption: field, problem }) => {
    const value = [captions?.[field] ?? []].flat().join(" · ");
    const reason = `The ${field} of ${product.id} ${problem} in ${template} at ${ratio}. Change the text or the style, or its videos wait for a person.`;
    return findingOn(product, { field, value, reason, action: "caption_review", locale });
  });
}

export async function createCaptionChecker(
  setup: Pick<Setup, "plan"> & AssetHashes,
  read: BlobReader,
): Promise<CaptionChecker> {
  const byTemplate = new Map<string, { design: Design; coverage: Coverage }>();
  for (const template of setup.plan.templates.filter(({ captions }) => captions)) {
    const design = await designOf(lookOf(setup.plan, template, setup), read);
    byTemplate.set(template.name, { design, coverage: coverageOf(fontsOf(design)) });
  }
  const layoutOf = ({ template, locale, ratio }: WantedVideo) => `${template}/${locale}/${ratio}`;
  /** By layout: the greatest lengths that have fitted. */
  const fitted = new Map<string, Map<string, number>>();
  let failures = 0;

  /** For each layout and measure, the videos that pass all that has fitted. */
  function candidatesIn(snapshots: Snapshot[]) {
    const lists = new Map<string, { measure: string; known: Map<string, number>; candidates: Candidate[] }>();
    for (const snapshot of snapshots) {
      for (const video of snapshot.videos.filter(({ look }) => look)) {
        const layout = layoutOf(video);
        const known = fitted.get(layout) ?? new Map<string, number>();
        fitted.set(layout, known);
        eachLength(video, (measure, length) => {
          if (length <= (known.get(measure) ?? 0)) return;
          const list = lists.get(`${layout} ${measure}`) ?? { measure, known, candidates: [] };
          list.candidates.push({ snapshot, video, length });
          lists.set(`${layout} ${measure}`, list);
        });
      }
    }
    return lists.values();
  }

  function problemsOf(video: WantedVideo): Promise<CaptionProblem[]> {
    const { design } = byTemplate.get(video.template) as { design: Design };
    return measureCaptions(design, scriptOf(video), video.photos?.length ?? 0).catch((error) => [
      { caption: "style", problem: `cannot be laid out (${messageOf(error).replace(/^.*\n\s*/, "")})` },
    ]);
  }

  function report({ snapshot, video }: Candidate, problems: CaptionProblem[]): void {
    snapshot.findings.push(...captionFindings(snapshot.product, video, problems));
    if (++failures === MOST_FAILURES) snapshot.findings.push(note(null, "captions", "", MORE_MAY_FAIL));
  }

  return {
    drawable(product, expansion) {
      const findings = new Map<string, Finding>();
      for (const video of expansion.videos) {
        const coverage = byTemplate.get(video.template)?.coverage;
        for (const finding of coverage ? glyphFindings(product, video, coverage) : []) {
          const key = finding.locale ?? finding.reason;
          if (!findings.has(key)) findings.set(key, finding);
        }
      }
      if (findings.size === 0) return expansion;
      const videos = expansion.videos.filter(({ locale }) => !findings.has(locale));
      const purchases = purchasesBehind(videos, expansion.purchases);
      return { ...expansion, videos, purchases, findings: [...expansion.findings, ...findings.values()] };
    },

    async measure(snapshots) {
      // A product is named once for each template and locale, whatever its ratios and variants.
      const named = new Set<string>();
      for (const { measure, known, candidates } of candidatesIn(snapshots)) {
        for (const candidate of candidates.sort((a, b) => b.length - a.length)) {
          const { video } = candidate;
          const subject = JSON.stringify([video.product, video.template, video.locale]);
          if (failures >= MOST_FAILURES || candidate.length <= (known.get(measure) ?? 0)) break;
          if (named.has(subject)) continue;
          const problems = await problemsOf(video);
          if (problems.length > 0) {
            named.add(subject);
            report(candidate, problems);
          } else eachLength(video, (other, length) => known.set(other, Math.max(length, known.get(other) ?? 0)));
        }
      }
    },
  };
}
