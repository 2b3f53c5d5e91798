import type { JobView } from "../../../operations/views.ts";
import { nameOf } from "../words.ts";

/** The checksum in the address keeps a browser from showing an earlier generation from its cache. */
export function outputAddress({ id, asset }: Pick<JobView, "id" | "asset">, part = "output"): string {
  return `/jobs/${id}/${part}?v=${asset?.sha256.slice(0, 16)}`;
}

function Player({ job, src, poster }: { job: JobView; src: string; poster?: string }) {
  const label = `Video of ${nameOf(job)}`;
  return <video src={src} poster={poster} preload="metadata" aria-label={label} controls loop muted playsInline />;
}

/** For a check, what it looked at. */
function Picture({ job }: { job: JobView }) {
  const { asset, subject } = job;
  const src = outputAddress(subject ? { id: subject.id, asset } : job);
  if (!asset) return null;
  if ((subject ?? job).kind === "image") return <img src={src} alt={`${nameOf(job)}, as generated`} loading="lazy" />;
  return <Player job={job} src={src} poster={asset.has_poster ? outputAddress(job, "poster") : undefined} />;
}

/** A job's output beside what it was made from. */
export function Screen({ job }: { job: JobView }) {
  const { id, kind, asset, aspect_ratio, prompt, text } = job;
  if (kind === "text" || kind === "speech")
    return (
      <div class="words">
        <p class="muted">{prompt}</p>
        {[text ?? []].flat().map((line) => (
          <p class="large" dir="auto">
            {line}
          </p>
        ))}
        {/* biome-ignore lint/a11y/useMediaCaption: what it says stands above it */}
        {asset?.duration ? <audio src={outputAddress(job)} preload="metadata" controls /> : null}
      </div>
    );
  return (
    <div class="screen" data-ratio={aspect_ratio}>
      <Picture job={job} />
      <img src={`/jobs/${id}/photo`} alt={`${nameOf(job)}, as photographed`} loading="lazy" />
    </div>
  );
}
